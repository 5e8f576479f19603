"""Work whose size a request decides, such as reading an upload, runs in a process apart and under a memory cap.

Limits are checked before the work wherever a file's header allows it. The cap is for the files that lie.
"""

import multiprocessing
import os
import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import psutil

from wayvane.errors import Problem, TooLarge, Unavailable
from wayvane.scratch import sweep
from wayvane_models.processes import end_with_parent

R = TypeVar("R")

MAX_MB = 900
MAX_IDLE_MB = 250
"""A process that has grown beyond it is not used again."""
POLL_SECONDS = 0.01
OUTAGE_SECONDS = 5
"""Work that takes longer while the database is away is taken to be waiting for it."""
TOO_LARGE = (
    f"This needs more than the {MAX_MB} MB of memory that a request may take, and nothing was changed. Split it, or "
    "use the `wayvane` command, which has no such limit."
)


class Sandbox:
    """Its processes are kept for the next call, which then does not wait for a start."""

    def __init__(self, outage: Callable[[], str | None], *, niceness: int = 0, keep: bool = True) -> None:
        """Those that are kept do small work, for which waking more threads takes longer than it saves."""
        self.outage, self.niceness, self.keep = outage, niceness, keep
        self.idle: list[_Process] = []

    def call(self, function: Callable[..., R], *args: Any) -> R:
        process, reusable = self._process(), False
        try:
            result, error = process.call(function, args, self.outage)
            is_healthy = error is None or (isinstance(error, Problem) and not isinstance(error, Unavailable))
            reusable = self.keep and is_healthy and process.megabytes() < MAX_IDLE_MB
        finally:
            self.idle.append(process) if reusable else process.end()
        if error:
            raise error
        return result

    def close(self) -> None:
        while self.idle:
            self.idle.pop().end()

    def _process(self) -> "_Process":
        with suppress(IndexError):
            while not (process := self.idle.pop()).child.is_alive():
                process.end()
            return process
        return _Process(self.niceness, self.keep)


class _Process:
    def __init__(self, niceness: int, one_thread: bool) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self.child = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs, niceness, one_thread))
        self.child.start()
        self.stats = psutil.Process(self.child.pid)
        theirs.close()

    def call(self, function: Callable[..., Any], args: Any, outage: Callable[[], str | None]) -> tuple[Any, Any]:
        try:
            began = time.monotonic()
            self.pipe.send((function, args))
            while not self.pipe.poll(POLL_SECONDS):
                if self.megabytes() > MAX_MB:
                    raise TooLarge(TOO_LARGE)
                if time.monotonic() > began + OUTAGE_SECONDS and (cause := outage()):
                    raise Unavailable(f"{cause} Send the request again.")
            return self.pipe.recv()
        except (EOFError, ConnectionError):
            self.child.join()
        if self.child.exitcode == -signal.SIGABRT:  # as Rust does when an allocation fails
            raise TooLarge(TOO_LARGE)
        raise Unavailable("The process that did this work was ended. Send the request again.")

    def megabytes(self) -> int:
        """Without the files that it has mapped, which cost the machine nothing."""
        try:
            memory = self.stats.memory_info()
        except psutil.NoSuchProcess:
            return 0
        return (memory.rss - getattr(memory, "shared", 0)) >> 20

    def end(self) -> None:
        self.child.kill()
        self.child.join()
        self.pipe.close()
        sweep()


def _serve(pipe: Connection, niceness: int, one_thread: bool) -> None:
    os.nice(niceness)
    if one_thread:
        os.environ["POLARS_MAX_THREADS"] = "1"
    for number in (signal.SIGINT, signal.SIGTERM):  # a server that is stopping lets its requests finish
        signal.signal(number, signal.SIG_IGN)
    end_with_parent()
    with suppress(EOFError):
        while True:
            pipe.send(_outcome(*pipe.recv()))


def _outcome(function: Callable[..., Any], args: Any) -> tuple[Any, Exception | None]:
    try:
        return function(*args), None
    except MemoryError:
        return None, TooLarge(TOO_LARGE)
    except (Problem, OSError) as error:
        return None, error
    except Exception as error:
        return None, RuntimeError("".join(traceback.format_exception(error)))
