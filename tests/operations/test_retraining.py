import os
from datetime import date, timedelta

import polars as pl

from tests.cards.cities import months
from tests.delay.airline import WEEK
from tests.helpers import ADMIN, many_quotes, quotes, until
from tests.operations.scenes import (
    descendants,
    is_running,
    linux_only,
    served_version,
    under_load,
    with_a_long_training,
    with_versions,
)
from wayvane_models.fares.simulator import simulate_fares


def test_a_job_survives_a_restart_runs_and_its_version_is_served(on_each_database):
    with on_each_database.serving("--no-jobs") as client:
        assert "Import" in client.post("/retrain", headers=ADMIN).json()["detail"]
        on_each_database.store("fares", quotes())
        queued, again = (client.post("/retrain", headers=ADMIN) for _ in range(2))
        assert (queued.status_code, queued.json()["state"], again.json()["id"]) == (202, "queued", queued.json()["id"])
    with on_each_database.serving() as client:
        (result,) = until(lambda: client.get(queued.headers["location"], headers=ADMIN).json()["result"])
        assert until(lambda: served_version(client)) == result["version"]
        assert [job["state"] for job in client.get("/jobs", headers=ADMIN).json()] == ["succeeded"]


def test_a_worker_elsewhere_retrains_on_a_schedule_and_keeps_the_options(wayvane):
    wayvane.store("fares", quotes())
    first = wayvane.train("fares", methods=["stacking"], tune=True, seed=7).version
    with wayvane.started("worker", retrain_hours=24):
        until(lambda: wayvane.home.registry.live("fares") != first)
    newest = wayvane.home.registry.of("fares")[0]
    assert (newest.methods, newest.tune, newest.seed) == (["stacking"], True, 7)
    wayvane.run("train", "fares", "--no-tune")
    assert not wayvane.home.registry.of("fares")[0].tune


def test_training_all_tasks_spares_a_version_that_was_trained_from_files(wayvane):
    WEEK.head(480).write_csv(wayvane.folder / "flights.csv")
    wayvane.run("train", "delay", "--data", "flights.csv")
    wayvane.store("flights", WEEK.head(480))
    with wayvane.started("worker", retrain_hours=24):
        (result,) = until(lambda: [job["result"] for job in wayvane.home.jobs.latest(1) if job["result"]])[0]
    assert "--data" in result["gate"]
    assert "left as it is" in wayvane.run("train", "all").stdout
    assert len(wayvane.home.registry.of("delay")) == 1


def test_a_task_that_cannot_be_trained_does_not_keep_the_others_from_it(wayvane):
    wayvane.store("flights", WEEK.head(3))
    wayvane.store("cards", months(1))
    done = wayvane.run("train", "all", check=False)
    assert (done.returncode, "delay: Training arrivals needs" in done.stderr) == (1, True)
    assert wayvane.home.registry.live("cards")


@linux_only
def test_health_answers_during_an_import_and_a_training_which_can_be_cancelled(wayvane):
    with_a_long_training(wayvane)
    with wayvane.serving() as client, under_load(client, "GET", "/health", threads=1) as statuses:
        client.headers.update(ADMIN)
        large = many_quotes(300_000).with_columns(origin=pl.lit("CAN")).write_csv()
        assert client.post("/data/fares", content=large).json()["added"] == 300_000
        job = client.post("/retrain", json={"task": "fares"}).headers["location"]
        assert "Backtesting" in until(lambda: client.get(job).json()["step"])
        training = [pid for pid in descendants(client.process.pid) if os.getpriority(os.PRIO_PROCESS, pid) == 19]
        assert training
        assert client.post(f"{job}/cancel").json()["state"] == "cancelled"
        until(lambda: not any(map(is_running, training)), 30)
    assert set(statuses) == {200}
    assert wayvane.home.registry.of("fares") == []


def test_the_track_record_and_a_stopped_feed_show_in_health_and_metrics(wayvane):
    with_versions(wayvane, 1)
    wayvane.store("fares", simulate_fares(date(2026, 11, 6) + timedelta(10), days=10))
    with wayvane.serving(track_minutes=0.01) as client:
        record = until(lambda: client.get("/health").json()["tasks"]["fares"]["track_record"])
        assert (record["forecasts"] > 1000, record["error_vs_baseline"], record["worse_than_baseline"]) == (
            True,
            1,
            False,
        )
        metrics = client.get("/metrics").text
        assert 'wayvane_error_vs_baseline{task="fares"} 1.0' in metrics
        assert 'wayvane_feed_stopped{task="fares"} 1.0' in metrics
        wayvane.store("fares", simulate_fares(date.today(), days=1))
        until(lambda: not client.get("/health").json()["tasks"]["fares"]["feed_stopped"], 10)
