from dataclasses import replace
from datetime import date, datetime, time, timedelta

import polars as pl
import pytest

from tests.cards.cities import months
from tests.delay.airline import WEEK
from tests.flow.hubs import rows
from tests.helpers import quotes
from wayvane.errors import Unavailable
from wayvane.serving.health import health_of
from wayvane.serving.service import Service
from wayvane.tasks import task_named
from wayvane_models.fares.simulator import simulate_fares

TODAY = date.today()


def stopped(wayvane, task):
    return health_of(Service(wayvane.home, [task_named(task)])).tasks[task].feed_stopped


def counts(length, until, step="1d", **hub):
    last = rows(range(length), step, **hub)["timestamp"]
    return rows(range(length), step, **hub).with_columns(timestamp=last + (datetime.combine(until, time()) - last[-1]))


def test_a_server_without_data_or_models_is_healthy_and_ready(wayvane):
    with wayvane.serving() as client:
        assert client.get("/health").json()["status"] == "ok"
        assert client.get("/ready").status_code == 200


def test_a_schedule_is_no_news_of_flights(on_each_database):
    future = WEEK.head(1).with_columns(flight_date=TODAY + timedelta(9), dep_delay=None, arr_delay=None)
    for flights in (WEEK, future):
        on_each_database.store("flights", flights)
        assert stopped(on_each_database, "delay")


@pytest.mark.parametrize("dead_for", [6, 400])
@pytest.mark.parametrize("origin", ["OSL", "PEK"])
def test_a_few_fares_do_not_speak_for_a_dead_feed_but_its_return_does(wayvane, dead_for, origin):
    wayvane.store("fares", simulate_fares(TODAY - timedelta(dead_for), days=12))
    strays = [{"query_date": str(TODAY - timedelta(n)), "departure_date": str(TODAY + timedelta(9))} for n in range(5)]
    wayvane.store("fares", quotes(*strays, origin=origin))
    assert stopped(wayvane, "fares")
    wayvane.store("fares", simulate_fares(TODAY, days=1))
    assert not stopped(wayvane, "fares")


def test_a_new_hub_does_not_speak_for_the_only_other(wayvane):
    wayvane.store("flow", pl.concat([counts(60, TODAY - timedelta(20)), counts(5, TODAY, hub="New")]))
    assert stopped(wayvane, "flow")


def test_each_hub_is_due_by_its_own_step_and_one_that_closed_long_ago_not_at_all(wayvane):
    monthly = [counts(24, TODAY - timedelta(40), "1mo", hub=f"Airport {n}") for n in range(9)]
    wayvane.store("flow", pl.concat([*monthly, counts(500, TODAY - timedelta(300), hub="Closed"), counts(90, TODAY)]))
    assert not stopped(wayvane, "flow")


def test_a_task_whose_history_fails_says_so_and_leaves_the_others_running(wayvane):
    def history(parts):
        parts = {kind: list(frames) for kind, frames in parts.items()}
        return 1 / 0 if len(parts["cards"][0]) else cards.history(parts)

    cards = task_named("cards")
    tasks = [replace(cards, history=history), task_named("fares")]
    running = Service(wayvane.home, tasks)
    wayvane.store("cards", months(1))
    wayvane.store("fares", quotes())
    running.refresh()
    for service in (running, Service(wayvane.home, tasks)):
        health = health_of(service)
        assert (health.status, service.why_not_ready()) == ("degraded", None)
        assert ("ZeroDivisionError" in health.tasks["cards"].problem, health.tasks["fares"].newest_data) == (
            True,
            date(2026, 11, 6),
        )
        with pytest.raises(Unavailable, match="cards data cannot be used"):
            service.serving("cards")
    wayvane.home.observations.delete("cards", date(2020, 1, 1), date(2020, 1, 1))
    running.refresh()
    assert health_of(running).status == "ok"
