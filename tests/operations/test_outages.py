"""A database that goes back in time, freezes, or is held by a writer that has stalled."""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import httpx
import psutil
import pytest
import sqlalchemy as sa

from tests.helpers import ADMIN, Installation, quotes, until
from tests.operations.scenes import REQUEST, served_version, with_versions
from wayvane.errors import Unavailable
from wayvane.home import Home

on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


def dumped(wayvane):
    """A function that puts the database back as it is now, with the database's own tools."""
    if url := wayvane.settings["database_url"]:
        dump = subprocess.check_output(["pg_dump", "--clean", url])
        return lambda: subprocess.run(["psql", url], input=dump, check=True, capture_output=True)

    def copy(source, target):
        with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
            one.backup(other)

    copy(wayvane.home.settings.database_file, wayvane.folder / "dump.db")
    return lambda: copy(wayvane.folder / "dump.db", wayvane.home.settings.database_file)


def price_from(client, origin):
    answer = client.post("/fares/predict", json=REQUEST | {"origin": origin, "departure_date": "2026-11-10"}).json()
    return answer.get("status") or answer["departures"][0]["current_price"]


def test_a_restore_under_a_running_server_is_noticed_and_later_imports_are_whole(on_each_database):
    wayvane = on_each_database
    (first,) = with_versions(wayvane, 1)
    restore = dumped(wayvane)
    with wayvane.serving("--no-jobs") as client:
        client.headers.update(ADMIN)
        for origin in ("CAN", "CTU"):
            client.post("/data/fares", content=quotes(origin=origin).write_csv()).raise_for_status()
        wayvane.train("fares")
        assert len(client.get("/data").json()[0]["entries"]) == 3
        restore()
        for origin, price in (("OSL", 1), ("CTU", 2), ("BGO", 3)):  # the revisions' numbers are used again
            client.post("/data/fares", content=quotes(origin=origin, price=price).write_csv()).raise_for_status()
        assert [price_from(client, each) for each in ("PEK", "CAN", "OSL", "CTU", "BGO")] == [900, 404, 1, 2, 3]
        listed = [each["names"]["origin"] for each in client.get("/data").json()[0]["entries"]]
        assert (listed, served_version(client)) == (["BGO", "CTU", "OSL", "PEK"], first)
    with wayvane.serving("--no-jobs") as client:
        assert price_from(client, "CTU") == 2


@on_postgresql
def test_a_restore_that_is_half_done_is_not_taken_for_the_data(on_each_database):
    on_each_database.store("fares", quotes())
    with on_each_database.home.database.engine.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE weather DROP CONSTRAINT pk_weather")
    for use in (
        lambda: on_each_database.home.observations.read("fares"),
        lambda: on_each_database.store("fares", quotes()),
    ):
        with pytest.raises(Unavailable, match="restore"):
            use()


def test_a_database_file_that_has_been_replaced_takes_no_more_writes(wayvane):
    wayvane.store("fares", quotes())
    file = wayvane.home.settings.database_file
    file.write_bytes(file.rename(file.with_name("old.db")).read_bytes())
    with pytest.raises(Unavailable, match="replaced"):
        wayvane.store("fares", quotes(price=1))


@contextmanager
def frozen(wayvane):
    """The server, and the sessions of this database."""
    with wayvane.home.database.reading() as connection:
        pids = connection.scalars(sa.text("SELECT pid FROM pg_stat_activity WHERE datname = current_database()")).all()
    processes = [psutil.Process(pids[0]).parent(), *map(psutil.Process, pids)]
    try:
        for process in processes:
            process.suspend()
        yield
    finally:
        for process in processes:
            process.resume()


@on_postgresql
def test_a_frozen_postgresql_ends_readiness_and_the_writes_that_wait_for_it(tmp_path, database_url):
    if not os.environ.get("TEST_POSTGRES_CONTROL"):
        pytest.skip("TEST_POSTGRES_CONTROL does not say that the server may be stopped")
    with Installation(tmp_path, database_url=database_url) as wayvane:
        _, live = with_versions(wayvane, 2)
        with wayvane.serving("--no-jobs") as client:
            client.headers.update(ADMIN)
            with frozen(wayvane):
                assert client.post("/models/fares/rollback", timeout=30).status_code == 503
                assert (client.get("/ready").status_code, served_version(client)) == (503, live)
                assert client.post("/data/fares", content=quotes().write_csv(), timeout=30).status_code == 503
            until(lambda: client.get("/ready").is_success, 30)
        assert wayvane.home.registry.live("fares") == live


HOLD = """
import sys
from wayvane.home import Home

with Home().database.writing("observations"):
    print("held", flush=True)
    sys.stdin.readline()
"""


@contextmanager
def holding_the_lock(wayvane):
    wayvane.store("fares", quotes())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "process_group": 0}
    with subprocess.Popen([sys.executable, "-c", HOLD], env=wayvane.env(), **pipes) as holder:
        try:
            holder.stdout.readline()
            yield holder
        finally:
            holder.kill()


def test_a_stalled_writer_is_ended_on_postgresql_and_named_on_sqlite(on_each_database, monkeypatch):
    monkeypatch.setattr("wayvane.store.locks.STALL_SECONDS", 1)
    with holding_the_lock(on_each_database) as holder:
        holder.send_signal(signal.SIGSTOP)
        if on_each_database.settings["database_url"]:
            assert on_each_database.store("fares", quotes(price=1)).updated == 1
        else:
            with pytest.raises(Unavailable, match="suspended import"):
                on_each_database.store("fares", quotes(price=1))


def test_a_writer_that_is_at_work_is_waited_for(wayvane, monkeypatch):
    monkeypatch.setattr("wayvane.store.locks.STALL_SECONDS", 1)
    held = threading.Event()

    def work():
        with Home(wayvane.home.settings) as other, other.database.writing("observations"):
            held.set()
            time.sleep(3)

    threading.Thread(target=work).start()
    held.wait()
    assert wayvane.store("fares", quotes()).added == 1


def test_ctrl_z_waits_for_the_commit(wayvane):
    with holding_the_lock(wayvane) as holder:
        holder.send_signal(signal.SIGTSTP)
        holder.stdin.write(b"\n")
        holder.stdin.flush()
        until(lambda: psutil.Process(holder.pid).status() == psutil.STATUS_STOPPED, 20)
        assert wayvane.store("fares", quotes(price=1)).updated == 1


def test_a_rollback_whose_client_gave_up_does_not_happen_later(on_each_database):
    wayvane = on_each_database
    _, live = with_versions(wayvane, 2)
    with wayvane.serving("--no-jobs") as client:
        with wayvane.home.database.writing("versions"), pytest.raises(httpx.ReadTimeout):
            client.post("/models/fares/rollback", headers=ADMIN, timeout=0.5)
        until(lambda: '"path":"/models/fares/rollback"' in wayvane.log.read_text())
    assert wayvane.home.registry.live("fares") == live
