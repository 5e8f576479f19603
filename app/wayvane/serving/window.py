"""The stored rows that a task keeps in memory, so that a request about the present needs no SQL."""

import io
import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import chain
from typing import Any, Self

import polars as pl
from cachetools import LRUCache

from wayvane.store.changes import Change, Revision
from wayvane.store.observations import Observations
from wayvane.store.tables import SHAPES
from wayvane.tasks.task import Rows, Task

SLACK = timedelta(7)
"""How far back a question may look from memory."""
MAX_SURPLUS = timedelta(14)
"""Of days that no question about the present needs any more."""
RANGE_DAYS = 28
RANGES_KEPT = 3

DayRange = tuple[date, date]
Packed = dict[str, bytes]
"""The rows of each kind, as Parquet."""


class OlderHistories:
    """For questions about the past, by the range of days that they centre on."""

    def __init__(self, kept: Sequence[tuple[DayRange, Any]] = ()) -> None:
        self.histories, self.lock = LRUCache[DayRange, Any](RANGES_KEPT), threading.Lock()
        self.histories.update(kept)


@dataclass(frozen=True)
class Window:
    """One state of the store. A change gives a new window, whose history shares all that did not change."""

    task: Task[Any, Any]
    store: Observations
    revision: Revision
    changed_at: Revision
    """The last revision that may have changed the task's rows."""
    history: Any
    span: DayRange | None
    """Of the stored rows of the task's first kind."""
    start: date
    """No older rows are in memory."""
    simulated: bool
    older: OlderHistories

    @classmethod
    def load(cls, task: Task[Any, Any], store: Observations, today: date, asked: Collection[date] = ()) -> Self:
        """If the days that will be `asked` about are known, and all are older, it holds no rows."""
        revision, span = store.revision(), store.span(task.kinds[0])
        start = _start_for(task, span, today)
        if span and asked and not _is_within(task, span, start, max(asked)):
            start = span[1] + timedelta(1)
        history = task.history({kind: store.scan(kind, start) for kind in task.kinds})
        window = cls(
            task, store, revision, revision, history, span, start, store.simulated(task.kinds), OlderHistories()
        )
        return window.caught_up(today)  # the rows were not read at one instant

    def caught_up(self, today: date) -> Self:
        """With every change up to now. It is this window itself if none concerns the task."""
        if (found := self.store.changes_after(self.revision, self.task.kinds)) is None:
            return self.load(self.task, self.store, today)
        if not (changes := [change for change in found if change.kind in self.task.kinds]):
            return replace(self, revision=found[-1].revision) if found else self
        recent = [change for change in changes if change.last_day >= self.start]
        is_large = any(change.rows is None for change in recent)
        window = replace(
            self,
            revision=found[-1].revision,
            changed_at=changes[-1].revision,
            span=self.store.span(self.task.kinds[0]),
            simulated=self.simulated or any(change.simulated for change in changes),
            older=self._older_without(changes),
        )
        must_move = _start_for(self.task, window.span, today) < self.start or (is_large and window.has_surplus(today))
        if must_move or self.task.update is None or any(change.removes for change in recent):
            return self.load(self.task, self.store, today)
        if recent:
            frames = {
                kind: self._rows_of(kind, [each for each in recent if each.kind == kind]) for kind in self.task.kinds
            }
            window = replace(window, history=self.task.update(self.history, frames))
        return window.caught_up(today) if is_large else window

    def has_surplus(self, today: date) -> bool:
        needed = _start_for(self.task, self.span, today)
        return self.span is not None and needed - max(self.start, self.span[0]) > MAX_SURPLUS

    def range_for(self, day: date) -> DayRange | None:
        """The days to load for a question about this one; None if they are in memory."""
        if _is_within(self.task, self.span, self.start, day):
            return None
        first = day - timedelta(day.toordinal() % RANGE_DAYS)
        return first, first + timedelta(RANGE_DAYS - 1)

    def history_for(self, days: DayRange | None) -> Any:
        if days is None:
            return self.history
        with self.older.lock:
            if days not in self.older.histories:
                frames = {kind: self.store.scan(kind, *self._reached(days)) for kind in self.task.kinds}
                self.older.histories[days] = self.task.history(frames)
            return self.older.histories[days]

    def history_of(self, rows: Rows) -> Any:
        kind = self.task.kinds[0]
        return self.task.history({kind: chain(self.store.read_parts(kind, *rows), [SHAPES[kind].schema.to_frame()])})

    def packed_for(self, days: DayRange | None) -> Packed:
        files, reached = (
            {kind: io.BytesIO() for kind in self.task.kinds},
            self._reached(days) if days else (self.start,),
        )
        for kind, file in files.items():
            self.store.read(kind, *reached).write_parquet(file, compression_level=1, statistics=False)
        return {kind: file.getvalue() for kind, file in files.items()}

    def _reached(self, days: DayRange) -> DayRange:
        assert self.task.reach
        return days[0] - self.task.reach[0], days[1] + self.task.reach[1]

    def _older_without(self, changes: Sequence[Change]) -> OlderHistories:
        if not self.older.lock.acquire(blocking=False):  # one is being loaded, perhaps from before the changes
            return OlderHistories()
        kept = list(self.older.histories.items())
        self.older.lock.release()
        first, last = min(change.first_day for change in changes), max(change.last_day for change in changes)
        return OlderHistories([each for each in kept if (ends := self._reached(each[0]))[1] < first or ends[0] > last])

    def _rows_of(self, kind: str, changes: Sequence[Change]) -> Iterator[pl.DataFrame]:
        """Small changes bring their rows. Of large ones, the days are read."""
        shape, logged = SHAPES[kind], [change.rows for change in changes if change.rows is not None]
        if len(logged) < len(changes):
            first, last = min(change.first_day for change in changes), max(change.last_day for change in changes)
            return self.store.scan(kind, max(first, self.start), last)
        rows = pl.concat(logged).unique(shape.key, keep="last") if logged else shape.schema.to_frame()
        return iter([rows.filter(pl.col(shape.when).cast(pl.Date) >= self.start)])


def unpacked(packed: Packed) -> dict[str, list[pl.DataFrame]]:
    return {kind: [pl.read_parquet(rows)] for kind, rows in packed.items()}


def _start_for(task: Task[Any, Any], span: DayRange | None, today: date) -> date:
    return min(span[1], today) - SLACK - task.reach[0] if task.reach and span else date.min


def _is_within(task: Task[Any, Any], span: DayRange | None, start: date, day: date) -> bool:
    """Whether a question about the day needs no rows from before the start."""
    return not (task.reach and span) or max(day - task.reach[0], span[0]) >= start
