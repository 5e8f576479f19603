"""Whatever was acknowledged survives, and nothing is left half-written."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import polars as pl
import pytest

from tests.helpers import ADMIN, Installation, many_quotes, quotes, until
from tests.operations.scenes import (
    descendants,
    is_running,
    linux_only,
    served_version,
    with_a_long_training,
    with_versions,
)

DIE_AT = """
import os, pkgutil, signal, sys
from unittest import mock
from wayvane.cli import main

target = sys.argv.pop(1)
real, calls = pkgutil.resolve_name(target), iter(range(int(sys.argv.pop(1))))

def call_or_die(*args, **kwargs):
    if next(calls, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*args, **kwargs)

with mock.patch(target, call_or_die):
    main()
"""


def killed_at(wayvane, function, after_calls, *words):
    """Runs a command that gets a real SIGKILL on reaching a function."""
    command = [sys.executable, "-c", DIE_AT, function, str(after_calls), *map(str, words)]
    assert subprocess.run(command, env=wayvane.env(), capture_output=True).returncode == -signal.SIGKILL


def test_kill_9_in_the_middle_of_an_import_stores_none_of_it(on_each_database, tmp_path):
    wayvane = on_each_database
    wayvane.store("fares", quotes(origin="CAN"))
    many_quotes(250_000).write_parquet(tmp_path / "large.parquet")
    killed_at(wayvane, "wayvane.store.writing.Writing._merge", 1, "import", "fares", tmp_path / "large.parquet")
    assert wayvane.home.observations.read("fares")["origin"].to_list() == ["CAN"]
    assert wayvane.store("fares", quotes()).added == 1


@pytest.mark.parametrize("moment", ["wayvane.registry.artifacts._flush", "wayvane.store.versions.Versions.add"])
def test_kill_9_in_the_middle_of_publishing_leaves_the_live_version_and_no_litter(wayvane, moment):
    (live,) = with_versions(wayvane, 1)
    killed_at(wayvane, moment, 0, "train", "fares")
    assert [version.version for version in wayvane.home.registry.of("fares")] == [live]
    later = wayvane.train("fares").version
    assert {path.name for path in wayvane.home.registry.root.glob("fares/*")} == {live, later}


@linux_only
def test_kill_9_of_a_worker_ends_its_training_and_another_takes_the_job_up(wayvane):
    with_a_long_training(wayvane)
    jobs = wayvane.home.jobs
    job = jobs.queue("fares")["id"]
    with wayvane.started("worker", job_lease_seconds=2) as worker:
        until(lambda: jobs.get(job)["step"])
        orphans = descendants(worker.pid)
        worker.kill()
        until(lambda: not any(map(is_running, orphans)), 30)
    with wayvane.started("worker"):
        until(lambda: jobs.get(job)["attempts"] == 2)
    assert (jobs.get(job)["state"], jobs.get(job)["attempts"]) == ("queued", 1), "a graceful stop puts the job back"
    assert wayvane.home.registry.of("fares") == []


@linux_only
def test_a_full_disk_refuses_writes_loses_nothing_and_keeps_answering(wayvane):
    (version,) = with_versions(wayvane, 1)
    upload = many_quotes(100_000).with_columns(origin=pl.lit("CAN"))
    upload.write_parquet(wayvane.folder / "upload.parquet")

    def limit_files(pid, size):
        subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={size}:unlimited"], check=True)

    with wayvane.serving("--no-jobs") as client:
        for size in (2_000_000, 100_000, 0):  # so that the database, the staging and the upload itself each fail
            limit_files(client.process.pid, size)
            refusal = client.post(
                "/data/fares", content=(wayvane.folder / "upload.parquet").read_bytes(), headers=ADMIN
            )
            assert (refusal.status_code, "nothing was changed" in refusal.json()["detail"]) == (503, True), refusal.text
            assert served_version(client) == version
        assert "cannot be written" in until(lambda: client.get("/health").json()["problem"], 10)
        limit_files(client.process.pid, "unlimited")
        until(lambda: client.get("/health").json()["status"] == "ok", 10)
        assert client.post("/data/fares", content=quotes(price=1).write_csv(), headers=ADMIN).json()["updated"] == 1
    assert len(wayvane.home.observations.read("fares")) == 1

    training = ["prlimit", "--fsize=600", sys.executable, "-m", "wayvane", "train", "fares"]
    assert subprocess.run(training, env=wayvane.env(), capture_output=True).returncode == 1
    assert [path.name for path in wayvane.home.registry.root.glob("fares/*/")] == [version]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_answers_go_on_while_postgresql_restarts_and_writes_resume(tmp_path, database_url):
    if not (control := shlex.split(os.environ.get("TEST_POSTGRES_CONTROL", ""))):
        pytest.skip("TEST_POSTGRES_CONTROL names no command that stops and starts the server")
    with Installation(tmp_path, database_url=database_url) as wayvane:
        (version,) = with_versions(wayvane, 1)
        with wayvane.serving() as client:
            client.headers.update(ADMIN)
            client.post("/data/fares", content=quotes(price=800).write_csv()).raise_for_status()
            subprocess.run([*control, "stop"], check=True)
            try:
                until(lambda: client.get("/ready").status_code == 503, 30)
                assert client.post("/data/fares", content=quotes(price=700).write_csv()).status_code == 503
                assert (served_version(client), client.get("/health").status_code) == (version, 200)
            finally:
                subprocess.run([*control, "start"], check=True)
            until(lambda: client.get("/ready").is_success, 30)
            job = client.post("/retrain").headers["location"]
            until(lambda: client.get(job).json()["state"] == "succeeded")
        assert wayvane.home.observations.read("fares")["price"].to_list() == [800]


def test_the_scratch_files_of_a_killed_import_or_backup_go_with_the_next(wayvane, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    quotes().write_csv(tmp_path / "quotes.csv")
    for function, *command in [
        ("wayvane.store.writing.Writing._merge", "import", "fares", tmp_path / "quotes.csv"),
        ("os.fsync", "backup", scratch / "backup.zip"),
    ]:
        killed_at(wayvane, function, 0, *command)
        assert list(scratch.glob("*/*"))
        wayvane.run(*command)
        assert not list(scratch.glob("*/"))


def test_a_stop_lets_a_request_in_flight_finish(wayvane):
    with wayvane.serving() as client:

        def slowly():
            header, row = quotes().write_csv().encode().splitlines(keepends=True)
            yield header
            with suppress(subprocess.TimeoutExpired):
                client.process.wait(0.5)
            client.process.terminate()
            until(lambda: "Shutting down" in wayvane.log.read_text())
            yield row

        assert client.post("/data/fares", content=slowly(), headers=ADMIN).json()["added"] == 1
        assert client.process.wait(30) == 0
