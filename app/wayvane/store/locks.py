"""Write locks. A writer waits as long as the holder is at work, but not for one that has stalled."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import sqlalchemy as sa

from wayvane.errors import Unavailable

STALL_SECONDS = 20.0
"""A holder that shows no sign of life for so long has stalled."""
TRY_MILLISECONDS = 250

caller_left: ContextVar[Callable[[], bool]] = ContextVar("caller_left", default=lambda: False)
"""Whether whoever asked for the write has stopped waiting. It must then not happen later, unseen."""

END_STALLED_HOLDERS = sa.text("""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND objid = hashtext(:name)::oid AND datname = current_database()
      AND usename = current_user AND wait_event = 'ClientRead'
      AND state_change < clock_timestamp() - make_interval(secs => :seconds)
""")


def require_caller() -> None:
    if caller_left.get()():
        raise Unavailable("The client stopped waiting, so nothing was changed.")


@contextmanager
def sqlite_lock(connection: sa.Connection, file: Path) -> Iterator[None]:
    """Begins a transaction. Its holder shows that it is alive by touching the database's file."""
    began, usual = time.time(), connection.exec_driver_sql("PRAGMA busy_timeout").scalar()
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {TRY_MILLISECONDS}")
    try:
        while not _began(connection):
            require_caller()
            if time.time() - max(began, file.stat().st_mtime) > STALL_SECONDS:
                raise Unavailable(
                    f"Another process holds the database's write lock and has been idle for {STALL_SECONDS:g} s, so "
                    "nothing was changed. Resume or end it: it may be a suspended import."
                )
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual}")
    done = threading.Event()

    def beat() -> None:
        while not done.wait(STALL_SECONDS / 10):
            with suppress(OSError):
                os.utime(file)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def postgresql_lock(connection: sa.Connection, name: str) -> Iterator[None]:
    """Begins a transaction. A stalled holder's session is ended, which undoes its write and tells it so."""
    key = {"name": f"wayvane {name}"}
    while True:
        try:
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = {TRY_MILLISECONDS}")
            connection.execute(sa.text("SELECT pg_advisory_xact_lock(hashtext(:name))"), key)
            break
        except sa.exc.OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != "55P03":  # lock_not_available
                raise
        connection.rollback()
        require_caller()
        connection.execute(END_STALLED_HOLDERS, key | {"seconds": STALL_SECONDS})
    connection.exec_driver_sql(f"SET LOCAL lock_timeout = {round(STALL_SECONDS * 1000)}")
    yield


@contextmanager
def suspension_deferred() -> Iterator[None]:
    """Ctrl-Z takes effect once the block is over, so that a suspended command holds no lock."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    asked = threading.Event()
    before = signal.signal(signal.SIGTSTP, lambda *_: asked.set())
    try:
        yield
    finally:
        signal.signal(signal.SIGTSTP, before)
        if asked.is_set():
            signal.raise_signal(signal.SIGTSTP)


def _began(connection: sa.Connection) -> bool:
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    except sa.exc.OperationalError as error:
        if not getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            raise
        return False
    return True
