import socket


def test_answers_without_a_body_and_pipelined_ones_arrive_whole(wayvane):
    with wayvane.serving("--no-jobs") as client, socket.create_connection(("127.0.0.1", client.base_url.port)) as raw:
        raw.settimeout(20)
        raw.sendall(
            b"POST /delay/grade HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
        )
        assert raw.recv(1000).startswith(b"HTTP/1.1 100")
        raw.sendall(b"{}GET /ready HTTP/1.1\r\n\r\nHEAD /nowhere HTTP/1.1\r\nConnection: close\r\n\r\n")
        with raw.makefile("rb") as stream:
            answers = stream.read().split(b"HTTP/1.1 ")[1:]
    assert [answer[:3] for answer in answers] == [b"422", b"200", b"404"]
    assert answers[1].endswith(b'{"status":"ready"}')
