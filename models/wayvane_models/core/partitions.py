"""Rows by name, such as a route's or a hub's, to which new rows are added at a cost that depends on their number.

A partition is a large sorted segment and a chain of small recent ones. They are merged when the partition is read, or
when the recent ones have grown. Adding rows gives new partitions, so whoever holds the old ones sees no change.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from wayvane_models.runtime.compiled import compiled

K = TypeVar("K")
Rows = NDArray[Any]
"""Records with a `key` and a `rank`. Of two with one key, the higher rank stays, or else the one added later."""

RECENT_SHARE = 1 / 16
"""Merging whenever the recent rows pass this share of the others costs each of them a constant."""


class Partition:
    __slots__ = ("_segments", "recent", "size")

    def __init__(self, rows: Rows, before: "Partition | None" = None) -> None:
        """`rows` are in the order of their keys, of which none repeats."""
        self._segments: tuple[Rows, Any] = rows, before and before._segments
        self.size: int = len(rows) + (before.size if before else 0)
        self.recent: int = len(rows) + before.recent if before else 0
        if self.recent > RECENT_SHARE * self.size:
            self.rows()

    def rows(self) -> Rows:
        newest_first, (rows, earlier) = [], self._segments
        while earlier:
            newest_first.append(rows)
            rows, earlier = earlier
        if newest_first:
            recent = newest_first[0] if len(newest_first) == 1 else np.concatenate(newest_first[::-1])
            rows = merged(rows, recent)
            self._segments, self.size, self.recent = (rows, None), len(rows), 0
        return rows


def with_rows(
    partitions: Mapping[K, Partition], names: Sequence[K], numbers: NDArray[Any], rows: Rows
) -> dict[K, Partition]:
    """`numbers` gives each row's place among the names."""
    return {**partitions, **{name: Partition(its, partitions.get(name)) for name, its in _split(names, numbers, rows)}}


def _split(names: Sequence[K], numbers: NDArray[Any], rows: Rows) -> Iterator[tuple[K, Rows]]:
    counts = np.bincount(numbers)
    ends, present = counts.cumsum(), np.flatnonzero(counts)
    _place(numbers, ends.copy(), order := np.empty(len(rows), np.int64))
    for number, (start, end) in zip(present.tolist(), pairwise([0, *ends[present].tolist()]), strict=True):
        its = rows.take(order[start:end])
        yield names[number], merged(its[:0], its) if len(its) > 1 else its


def merged(older: Rows, newer: Rows) -> Rows:
    rows = np.empty(len(older) + len(newer), older.dtype)
    return rows[: _merge(older, newer, newer["key"].argsort(kind="stable"), rows)]


@compiled
def _place(numbers: NDArray[Any], ends: NDArray[Any], order: NDArray[Any]) -> None:
    """A stable counting sort."""
    for row in range(len(numbers) - 1, -1, -1):
        ends[numbers[row]] -= 1
        order[ends[numbers[row]]] = row


@compiled
def _merge(older: Any, newer: Any, order: NDArray[Any], merged: Any) -> int:
    """`order` sorts the newer rows. Returns the number of merged ones."""
    old = count = 0
    for new in order:
        while old < len(older) and older[old].key <= newer[new].key:
            merged[count] = older[old]
            old, count = old + 1, count + 1
        if not count or merged[count - 1].key != newer[new].key:
            merged[count] = newer[new]
            count += 1
        elif merged[count - 1].rank <= newer[new].rank:
            merged[count - 1] = newer[new]
    for rest in range(old, len(older)):
        merged[count + rest - old] = older[rest]
    return count + len(older) - old
