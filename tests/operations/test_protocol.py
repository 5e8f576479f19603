"""HTTP as real clients speak it, and as slow or careless ones do."""

import json
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack

import pytest

from tests.helpers import ADMIN, KEY, Installation, quotes
from tests.operations.scenes import REQUEST, with_versions
from wayvane.api.limits import MAX_IN_PROGRESS
from wayvane.api.protocol import PATIENCE_SECONDS

JAVA = """
import java.net.URI;
import java.net.http.*;

public class Post {
    public static void main(String[] words) throws Exception {
        var client = HttpClient.newHttpClient();
        for (int n = 1; n < words.length; n += 2) {
            var request = HttpRequest.newBuilder(URI.create(words[n])).header("Authorization", "Bearer " + words[0])
                .POST(HttpRequest.BodyPublishers.ofString(words[n + 1])).build();
            System.out.println(client.send(request, HttpResponse.BodyHandlers.ofString()).body());
        }
    }
}
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("protocol")) as wayvane:
        with_versions(wayvane, 2)
        with wayvane.serving("--no-jobs") as client:
            client.log = wayvane.log
            yield client


def connect(client, sent=b""):
    raw = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=3 * PATIENCE_SECONDS)
    raw.sendall(sent)
    return raw


def test_answers_without_a_body_and_pipelined_ones_arrive_whole(client):
    head = b"POST /delay/grade HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
    with connect(client, head) as raw:
        assert raw.recv(1000).startswith(b"HTTP/1.1 100")
        raw.sendall(b"{}GET /ready HTTP/1.1\r\n\r\nHEAD /nowhere HTTP/1.1\r\nConnection: close\r\n\r\n")
        with raw.makefile("rb") as stream:
            answers = stream.read().split(b"HTTP/1.1 ")[1:]
    assert [answer[:3] for answer in answers] == [b"422", b"200", b"404"]
    assert answers[1].endswith(b'{"status":"ready"}')


def posted(body, *headers, path="/fares/predict"):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join([*lines, "", body]).encode()


def statuses_and_bodies(raw):
    with raw.makefile("rb") as stream:
        return [(int(each[:3]), each.partition(b"\r\n\r\n")[2]) for each in stream.read().split(b"HTTP/1.1 ")[1:]]


BODIES = [REQUEST, REQUEST, REQUEST | {"origin": "XXX"}, {}, REQUEST | {"departure_to": "2027-10-01"}, REQUEST]
"""New, cached, unknown, invalid, large and cached."""


@pytest.mark.parametrize("piece", [7, 1 << 20])
def test_the_shortcut_answers_pipelined_requests_in_order_and_as_the_long_way_does(client, piece):
    bodies = [json.dumps(body) + " " * (piece % 5) for body in BODIES]
    sent = b"".join(map(posted, bodies[:-1])) + posted(bodies[-1], "Connection: close")
    with connect(client) as raw:
        for start in range(0, len(sent), piece):
            raw.sendall(sent[start : start + piece])
        short = statuses_and_bodies(raw)
    long = [client.post("/fares/predict", content=iter([body.encode()])) for body in bodies]  # chunked
    assert short == [(each.status_code, each.content) for each in long]
    assert [status for status, _ in short] == [200, 200, 404, 422, 200, 200]


def test_the_shortcut_checks_access_and_is_logged_and_counted(client):
    def counted():
        return float(re.search(r'count{route="/fares/predict",status="200"} (\S+)', client.get("/metrics").text)[1])

    client.post("/fares/predict", json=REQUEST)
    before, answer = counted(), client.post("/fares/predict", json=REQUEST, headers={"X-Request-ID": "short-1"})
    assert (answer.headers["x-request-id"], counted()) == ("short-1", before + 1)
    (line,) = (json.loads(line) for line in client.log.read_text().splitlines() if "short-1" in line)
    assert {"event": "request", "level": "info", "path": "/fares/predict", "status": 200}.items() < line.items()
    assert client.post("/fares/predict", json=REQUEST, headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 401


def test_a_client_that_leaves_before_its_answer_harms_nobody(client):
    for number in range(1, 15):
        connect(client, posted(json.dumps(REQUEST | {"horizon_days": number}))).close()
    assert client.post("/fares/predict", json=REQUEST).is_success
    assert "Traceback" not in client.log.read_text()


@pytest.mark.skipif(not shutil.which("javac"), reason="there is no JDK")
def test_javas_default_client_can_post(client, tmp_path):
    (tmp_path / "Post.java").write_text(JAVA)
    calls = {"/fares/predict": '{"origin": "PEK", "destination": "SHA", "as_of": "2026-11-06"}'}
    calls["/data/fares"] = quotes(origin="CAN").write_csv()
    words = [word for path, body in calls.items() for word in (str(client.base_url.join(path)), body)]
    forecast, report = subprocess.check_output(["java", tmp_path / "Post.java", KEY, *words], text=True).splitlines()
    assert ('"current_price":900' in forecast, '"added":1' in report) == (True, True)


def test_unfinished_requests_keep_nobody_out_and_are_ended(client):
    starts = [b"POST /fares/predict HTTP/1.1\r\nContent-Length: 9\r\n\r\n{"] * (MAX_IN_PROGRESS + 9)
    with ExitStack() as stack:
        waiting = [stack.enter_context(connect(client, start)) for start in (b"GET /hea", *starts)]
        keyless = stack.enter_context(connect(client, b"POST /retrain HTTP/1.1\r\nContent-Length: 9\r\n\r\n{"))
        assert keyless.recv(99).startswith(b"HTTP/1.1 401")
        idle = stack.enter_context(connect(client, posted(json.dumps(REQUEST))))
        assert [status for status, _ in statuses_and_bodies(idle)] == [200]
        assert {raw.recv(12) for raw in waiting} == {b"HTTP/1.1 408"}


@pytest.mark.parametrize("end", [b"", b"\r\n\r\n"])
def test_a_head_has_a_limit(client, end):
    with connect(client, b"GET /health HTTP/1.1\r\nCookie: " + b"x" * 70_000 + end) as raw:
        assert raw.recv(12) == b"HTTP/1.1 431"
    assert client.get("/health", headers={"Cookie": "x" * 30_000}).is_success


def test_no_call_ignores_a_parameter_or_a_body(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method in methods:
            url = path.format(kind="fares", task="fares", id=1)
            refusal = client.request(method, url, params={"dryrun": 1}, headers=ADMIN)
            assert (refusal.status_code, "dryrun" in refusal.text) == (422, True), (method, path)
    for method, url, body in [
        ("POST", "/models/fares/prune", {"keep": 9}),
        ("POST", "/models/fares/rollback", {"version": "1"}),
        ("POST", "/fares/predict/batch", {"items": [], "method": "unchanged"}),
        ("DELETE", "/data/fares?origin=PEK", {"dry_run": True}),
        ("DELETE", "/data/fares?origin=PEK&dry_run=true&dry_run=false", None),
    ]:
        assert client.request(method, url, json=body, headers=ADMIN).status_code == 422, url


def test_head_conditions_and_allowed_methods(client):
    got, head = (client.request(method, "/fares/predict", params=REQUEST) for method in ("GET", "HEAD"))
    assert (head.status_code, head.content, head.headers["etag"]) == (200, b"", got.headers["etag"])
    assert client.head("/health").is_success
    for known, status in (("*", 304), (f'"a", W/{got.headers["etag"]}', 304), ('"a"', 200)):
        assert client.get("/fares/predict", params=REQUEST, headers={"If-None-Match": known}).status_code == status
    assert client.put("/fares/predict").headers["allow"] == "GET, HEAD, POST, OPTIONS"
    assert client.options("/data/fares").headers["allow"] == "GET, HEAD, POST, DELETE, OPTIONS"
    assert client.get("/flow/forecast").headers["allow"] == "POST, OPTIONS"


@pytest.mark.parametrize(
    ("accept", "answered"),
    [
        ("application/json, text/csv;q=0.1", "application/json"),
        ("text/csv;q=0", "application/json"),
        ("application/json;q=0.5, Text/CSV", "text/csv"),
        ("text/csv, */*", "text/csv"),
        ("text/csv; charset=utf-8", "text/csv"),
        ("text/html, image/gif, *; q=.2, */*; q=.2", "application/json"),
        ("nonsense", "application/json"),
        ("application/json;q=0", "application/problem+json"),
    ],
)
def test_the_weights_of_accept_choose_the_format(client, accept, answered):
    assert (
        client.post("/fares/predict", json=REQUEST, headers={"Accept": accept})
        .headers["content-type"]
        .startswith(answered)
    )


def test_the_dashboards_scripts_have_an_address_that_changes_with_them(client):
    (script,) = re.findall(r'"(dashboard/[0-9a-f]+/main.js)"', client.get("/").text)
    assert client.get(script).headers["cache-control"] == "no-cache"
