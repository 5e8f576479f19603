"""Work that is too long for the event loop."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio

from wayvane.errors import Unavailable

R = TypeVar("R")

SMALL_PART, QUIET_SECONDS = 48, 5


class Lane:
    """A few threads, and a bounded line for them."""

    def __init__(self, threads: int, places: int) -> None:
        self.threads = anyio.CapacityLimiter(threads)
        self.places = places

    @contextmanager
    def place(self) -> Iterator[None]:
        """Taken before a body is read, so that a full line costs no memory."""
        if not self.places:
            raise Unavailable("Too much long work is waiting. Try again.")
        self.places -= 1
        try:
            yield
        finally:
            self.places += 1

    async def run(self, work: Callable[[], R]) -> R:
        return await anyio.to_thread.run_sync(work, limiter=self.threads)


class Courtesy:
    """While small requests are about, long work pauses often. One woken on its core would wait out its time slice."""

    def __init__(self) -> None:
        self.until = 0.0

    def note_small_request(self) -> None:
        self.until = time.monotonic() + QUIET_SECONDS

    def parts(self, items: list[R]) -> Iterator[list[R]]:
        step = SMALL_PART if time.monotonic() < self.until else len(items)
        for start in range(0, len(items), step):
            yield items[start : start + step]
            time.sleep(0)
