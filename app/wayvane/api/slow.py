"""Work that is too long for the event loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio

from wayvane.errors import Unavailable

R = TypeVar("R")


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
