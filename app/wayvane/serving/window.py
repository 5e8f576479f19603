"""The stored rows that a task keeps in memory, so that a request about the present needs no SQL."""

import io
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

import polars as pl

from wayvane.serving.freshness import freshness_of
from wayvane.store.changes import Change
from wayvane.store.observations import Observations
from wayvane.store.tables import SHAPES
from wayvane.tasks.task import Task

SLACK = timedelta(7)
"""How far back a question may look from memory."""
RANGE_DAYS = 28
RANGES_KEPT = 3

DayRange = tuple[date, date]
Packed = dict[str, bytes]
"""The rows of each kind, as Parquet."""


class Window:
    """Immutable: a change in the store gives a new window, which reads only the days that changed."""

    def __init__(
        self,
        task: Task[Any, Any],
        store: Observations,
        today: date,
        before: "Window | None" = None,
        changes: Sequence[Change] = (),
    ) -> None:
        self.task, self.store = task, store
        self.start: date | None = None
        if task.reach and (span := store.span(task.kinds[0])):
            start = min(span[1], today) - SLACK - task.reach[0]
            self.start = start if start > span[0] else None
        if before and (before.start or date.min) <= (self.start or date.min):
            frames = {kind: self._updated(kind, rows, changes) for kind, rows in unpacked(before.packed).items()}
        else:
            frames = {kind: store.read(kind, self.start) for kind in task.kinds}
        self.packed: Packed = _packed(frames)
        """The rows, for the next window."""
        self._arranged = _in_a_thread(task.history, frames)  # a server that is starting loads its models meanwhile
        self.simulated = store.simulated(task.kinds)
        self.freshness = freshness_of(store, task.kinds, today)
        self._older = lru_cache(RANGES_KEPT)(lambda days: task.history(_frames_of(task, store, days)))
        self._loading = threading.Lock()

    def range_for(self, day: date) -> DayRange | None:
        """The days to load for a question about this one; None if they are in memory."""
        if self.start is None or self.task.reach is None or day - self.task.reach[0] >= self.start:
            return None
        first = day - timedelta(day.toordinal() % RANGE_DAYS)
        return first, first + timedelta(RANGE_DAYS - 1)

    def history_for(self, days: DayRange | None) -> Any:
        if days is None:
            return self._arranged.result()
        with self._loading:
            return self._older(days)

    def packed_for(self, days: DayRange | None) -> Packed:
        return self.packed if days is None else _packed(_frames_of(self.task, self.store, days))

    def _updated(self, kind: str, frame: pl.DataFrame, changes: Sequence[Change]) -> pl.DataFrame:
        day, start = pl.col(SHAPES[kind].when).cast(pl.Date), self.start or date.min
        if touched := [change for change in changes if change.kind == kind and change.last_day >= start]:
            first = max(start, min(change.first_day for change in touched))
            last = max(change.last_day for change in touched)
            frame = pl.concat([frame.filter(day < first), self.store.read(kind, first, last), frame.filter(day > last)])
        return frame.filter(day >= start).rechunk()


def unpacked(packed: Packed) -> dict[str, pl.DataFrame]:
    return {kind: pl.read_parquet(rows) for kind, rows in packed.items()}


def _packed(frames: Mapping[str, pl.DataFrame]) -> Packed:
    files = {kind: io.BytesIO() for kind in frames}
    for kind, frame in frames.items():
        frame.write_parquet(files[kind], compression_level=1, statistics=False)
    return {kind: file.getvalue() for kind, file in files.items()}


def _in_a_thread(work: Callable[[Any], Any], given: Any) -> Future[Any]:
    thread = ThreadPoolExecutor(1)
    future = thread.submit(work, given)
    thread.shutdown(wait=False)
    return future


def _frames_of(task: Task[Any, Any], store: Observations, days: DayRange) -> dict[str, pl.DataFrame]:
    assert task.reach
    first, last = days[0] - task.reach[0], days[1] + task.reach[1]
    return {kind: store.read(kind, first, last) for kind in task.kinds}
