"""Where the heavy parts of training run. This one uses the threads of one machine; `spark.Spark` uses a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray

from wayvane_models.processes import cores
from wayvane_models.runtime.boosting import Booster

T = TypeVar("T")
R = TypeVar("R")

LARGE_PARTS_AT_ONCE = 2
"""Whatever the number of cores, so that memory stays bounded."""


class EngineError(RuntimeError):
    """The engine cannot do the work; the message says why."""


class Engine:
    name = "local"

    @property
    def min_parts(self) -> int:
        """Into how many parts work is best cut, however small it is."""
        return 1

    def hand_out(self, files: Sequence[Path]) -> Callable[[], list[Path]]:
        """Makes the files readable by work. What is returned tells it where they are."""
        return partial(list, files)

    def map(self, work: Callable[[T], R], parts: Sequence[T]) -> Iterator[R]:
        """For parts that each take much memory. The results come in order."""
        with _threads(min(cores(), LARGE_PARTS_AT_ONCE)) as threads:
            yield from threads.map(work, parts)

    @contextmanager
    def repeating(self, work: Callable[[T], R]) -> Iterator[Callable[[Sequence[T]], list[R]]]:
        """A `map` of one piece of work that holds much data, to be called many times. Each part gets one core."""
        with _threads(cores()) as threads:
            yield lambda parts: list(threads.map(work, parts))

    def boost(self, params: Mapping[str, Any], rounds: int, features: NDArray[Any], label: NDArray[Any]) -> Booster:
        return Booster.fit(params, rounds, features, label)


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """An error or Ctrl-C does not wait for the parts that have not begun."""
    threads = ThreadPoolExecutor(count)
    try:
        yield threads
    finally:
        threads.shutdown(cancel_futures=True)
