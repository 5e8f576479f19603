"""Work that is too long for the event loop."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio

from wayvane.errors import Unavailable
from wayvane.sandbox import Sandbox
from wayvane_models.processes import release_memory

R = TypeVar("R")

SMALL_PART, QUIET_SECONDS = 48, 5
SLOTS_OF_LARGE = 4


class BoundedExecutor:
    """A few threads, and a bounded queue for them."""

    def __init__(self, threads: int, places: int) -> None:
        self.threads = anyio.CapacityLimiter(threads)
        self.places = places

    @contextmanager
    def place(self, *, large: bool = False) -> Iterator[None]:
        """Large work holds memory between its turns, and takes several places."""
        taken = SLOTS_OF_LARGE if large else 1
        if self.places < taken:
            raise Unavailable("Too much long work is waiting. Try again.")
        self.places -= taken
        try:
            yield
        finally:
            self.places += taken
            if large:
                asyncio.get_running_loop().run_in_executor(None, release_memory)

    async def run(self, work: Callable[[], R]) -> R:
        return await anyio.to_thread.run_sync(work, limiter=self.threads)


class BatchThrottle:
    """While small requests are coming in, long work yields often, or they would wait out its time slice."""

    def __init__(self) -> None:
        self.until = 0.0

    def note_small_request(self) -> None:
        self.until = time.monotonic() + QUIET_SECONDS

    def is_busy(self) -> bool:
        return time.monotonic() < self.until

    def parts(self, items: list[R]) -> Iterator[list[R]]:
        step = SMALL_PART if self.is_busy() else len(items) or 1
        for start in range(0, len(items), step):
            yield items[start : start + step]
            time.sleep(0)


class Executors:
    """All of one server process."""

    def __init__(self, outage: Callable[[], str | None]) -> None:
        self.singles, self.batches = BoundedExecutor(threads=2, places=128), BoundedExecutor(threads=1, places=16)
        self.throttle = BatchThrottle()
        self.uploads, self.sandbox = BoundedExecutor(threads=2, places=128), Sandbox(outage, niceness=10)
        self.bulk, self.bulk_sandbox = BoundedExecutor(threads=2, places=32), Sandbox(outage, niceness=19, keep=False)
        """For large imports, exports and comparisons, which must hold up neither requests nor a feed."""
