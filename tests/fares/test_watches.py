import base64
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest
from standardwebhooks import Webhook

from tests.helpers import ADMIN, free_port, quotes, until
from wayvane.tasks.fares import TASK
from wayvane_models.fares.simulator import simulate_fares

TODAY = datetime.now(UTC).date()
DEPARTS = str(TODAY + timedelta(30))
TRIP = {"origin": "PEK", "destination": "SHA", "flight_number": "CA1831", "departure_date": DEPARTS}
SECRET = "whsec_" + base64.b64encode(b"a secret of the operator's choice").decode()


def quote(client, minute, **row):
    rows = quotes(row, departure_date=DEPARTS, query_date=f"{TODAY} 00:{minute:02}")
    client.post("/data/fares", content=rows.write_csv(), headers=ADMIN).raise_for_status()


def watch(client, **more):
    response = client.post("/watches", json=TRIP | more, headers=ADMIN)
    assert response.status_code == 201, response.text
    return response.json()


def alerts(client, count):
    """Once there are so many."""

    def polled():
        found = client.get("/alerts", headers=ADMIN).json()["items"]
        return len(found) >= count and [(each["reference"], each["type"], each["price"]) for each in found]

    return until(polled, 60)


@contextmanager
def receiver(port):
    """Gives the list of the alerts that it took. Their signatures are checked."""
    taken = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            taken.append(Webhook(SECRET).verify(body, dict(self.headers)))
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield taken
        server.shutdown()


def test_each_alert_is_raised_once_by_several_servers_and_none_for_an_implausible_price(on_each_database):
    wayvane = on_each_database
    usual = ({"departure_date": str(TODAY + timedelta(lead))} for lead in range(10, 31))
    wayvane.store("fares", quotes(*usual, query_date=str(TODAY)))
    with wayvane.serving("--no-jobs") as client, wayvane.serving("--no-jobs") as other:
        watch(client, reference="cheap", max_price=800)
        ended = watch(other, reference="ended", max_price=800)
        other.delete(f"/watches/{ended['id']}", headers=ADMIN).raise_for_status()
        quote(client, 1, price=9)
        watch(client, reference="due", buy_by=str(TODAY))
        assert alerts(other, 1) == [("due", "deadline", None)]
        quote(other, 2, price=790)
        assert alerts(client, 2)[1:] == [("cheap", "price", 790)]
        quote(client, 3, price=700)
        quote(client, 4, price=None, sold_out=True)
        assert sorted(alerts(client, 4)[2:]) == [("cheap", "gone", None), ("due", "gone", None)]
        assert len(client.get("/alerts?after=1&limit=2", headers=ADMIN).json()["items"]) == 2


def test_advice_that_turns_to_buy_raises_an_alert_in_the_watchs_language(wayvane, trained):
    wayvane.store("fares", simulate_fares(TODAY).filter(pl.col("query_date") > TODAY - timedelta(30)))
    registry = trained.home.registry
    wayvane.home.registry.publish(*registry.load("fares", registry.live("fares"), TASK.load), time.time())
    with wayvane.serving("--no-jobs") as client:
        quote(client, 1, price=2200)
        assert watch(client, language="zh")["action"] == "wait"
        quote(client, 2, price=400)
        assert alerts(client, 1) == [(None, "buy", 400)]
        assert "建议现在购买" in client.get("/alerts", headers=ADMIN).text


def test_an_alert_outlives_a_dead_receiver_and_a_restart_and_is_signed(wayvane):
    port = free_port()
    hook = {"webhook_url": f"http://127.0.0.1:{port}/alerts", "webhook_secret": SECRET}
    with wayvane.serving("--no-jobs", **hook) as client:
        quote(client, 1)
        watch(client, reference="first", max_price=1000)
        until(lambda: "did not take" in wayvane.log.read_text())
    with receiver(port) as taken, wayvane.serving("--no-jobs", **hook) as client:
        until(lambda: taken)
        assert taken[0] == client.get("/alerts", headers=ADMIN).json()["items"][0]


def test_watches_always_need_a_key_and_theirs_opens_nothing_else(wayvane):
    theirs = {"Authorization": "Bearer the-watch-key"}
    with wayvane.serving("--no-jobs", watch_key="the-watch-key") as client:
        assert {client.get(path).status_code for path in ("/watches", "/watches/1", "/alerts")} == {401}
        assert client.post("/watches", json=TRIP).status_code == 401
        assert client.post("/watches", json=TRIP, headers=theirs).json()["warnings"]
        assert client.post("/retrain", headers=theirs).status_code in (401, 403)
        assert client.post("/watches", json=TRIP | {"buy_by": "2020-01-01"}, headers=theirs).status_code == 422


@pytest.mark.parametrize(("days_later", "kept"), [(59, 1), (60, 0)])
def test_a_watch_is_deleted_thirty_days_after_its_trip(wayvane, days_later, kept):
    wayvane.home.watches.add("[]", "{}", TODAY + timedelta(60), has_waited=False)
    wayvane.home.watches.forget(TODAY + timedelta(days_later))
    assert len(wayvane.home.watches.after(0, 10)) == kept
