"""Sums of a group's events over any span of time.

They are running totals of whole numbers, in a large segment and a small recent one. A change to a flight adds its new
events to the recent segment and subtracts its old ones, so every sum is exactly that of a fresh start.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wayvane_models.core.partitions import RECENT_SHARE
from wayvane_models.delay.data.timeline import Buckets, bucket_of, buckets_of, count_up_to, key_of
from wayvane_models.delay.data.units import Ints
from wayvane_models.runtime.compiled import compilable, compiled

T = TypeVar("T", bound=tuple[Any, ...])
Totals = NDArray[np.int32]
"""A row before the first key and one after each. They may wrap around: their differences are still right."""
Cursor = tuple[int, int, int, int, int]
"""A group at a moment: its key, the two ends of its bucket, and where its events end in each segment."""
Sums = tuple[float, float, float, float, float]
"""Of each value, padded with zeros."""


class EventSums(NamedTuple):
    keys: Ints
    buckets: Buckets
    totals: Totals
    recent_keys: Ints
    recent_totals: Totals

    @classmethod
    def of(cls, groups: ArrayLike, minutes: Ints, signs: Ints, values: Sequence[ArrayLike]) -> Self:
        """`groups` has a row for each way of grouping the events, and a column for each event."""
        keys, events = key_of(np.asarray(groups), minutes).ravel(), np.empty((len(minutes), len(values)), np.int32)
        for column, value in enumerate(values):
            events[:, column] = value
        distinct, totals = np.empty_like(keys), np.zeros((len(keys) + 1, len(values)), np.int32)
        count = _accumulate(keys, keys.argsort(), events * signs[:, None].astype(np.int32), distinct, totals)
        return cls._whole(distinct[:count].copy(), totals[: count + 1].copy())

    @classmethod
    def of_queue(cls, groups: Ints, joins: Ints, leaves: Ints, signs: Ints) -> Self:
        """For `waiting`. Each joins with one event and leaves with another, so no answer looks ahead."""
        waits = leaves > joins
        joins, leaves, signs = joins[waits], leaves[waits], signs[waits]
        return cls.of(
            np.tile(groups[:, waits], 2), np.append(joins, leaves), np.append(signs, -signs), [1, np.tile(joins, 2)]
        )

    def plus(self, change: Self) -> Self:
        keys, totals = _added(self.recent_keys, self.recent_totals, change.keys, change.totals)
        if len(keys) <= RECENT_SHARE * len(self.keys):
            return self._replace(recent_keys=keys, recent_totals=totals)
        return self._whole(*_added(self.keys, self.totals, keys, totals))

    @classmethod
    def _whole(cls, keys: Ints, totals: Totals) -> Self:
        return cls(keys, buckets_of(keys), totals, keys[:0].copy(), totals[:1].copy())


def plus(sums: T, changes: T) -> T:
    """Of two named tuples of `EventSums`."""
    return type(sums)(*map(EventSums.plus, sums, changes))


@compilable
def up_to(sums: EventSums, group: int, moment: int) -> Cursor:
    key = key_of(group, moment)
    first, last = bucket_of(sums, key)
    recent_end = count_up_to(sums.recent_keys, 0, len(sums.recent_keys), key)
    return key, first, last, count_up_to(sums.keys, first, last, key), recent_end


@compilable
def over(sums: EventSums, cursor: Cursor, span: int) -> Sums:
    """Over the minutes that end at the cursor."""
    key, first, last, end, recent_end = cursor
    start = count_up_to(sums.keys, first, last, key - span)
    recent_start = count_up_to(sums.recent_keys, max(0, recent_end - span), recent_end, key - span)  # a key a minute
    then, now = (start, recent_start), (end, recent_end)
    one, two, three = _gain(sums, then, now, 0), _gain(sums, then, now, 1), _gain(sums, then, now, 2)
    return one, two, three, _gain(sums, then, now, 3), _gain(sums, then, now, 4)


@compilable
def recent(sums: EventSums, group: int, moment: int, span: int) -> Sums:
    return over(sums, up_to(sums, group, moment), span)


@compilable
def waiting(queue: EventSums, group: int, moment: int) -> tuple[float, float]:
    """How many are waiting, and for how many minutes in all they have been."""
    now = up_to(queue, group, moment)[3:]
    count = _total(queue, now, 0)
    return float(count), float(np.int32(count * moment - _total(queue, now, 1)))


@compilable
def _total(sums: EventSums, places: tuple[int, int], column: int) -> Any:
    return np.int32(sums.totals[places[0], column] + sums.recent_totals[places[1], column])


@compilable
def _gain(sums: EventSums, then: tuple[int, int], now: tuple[int, int], column: int) -> float:
    if column >= sums.totals.shape[1]:
        return 0.0
    return float(np.int32(_total(sums, now, column) - _total(sums, then, column)))


def _added(keys: Ints, totals: Totals, more_keys: Ints, more_totals: Totals) -> tuple[Ints, Totals]:
    size = len(keys) + len(more_keys)
    merged, sums = np.empty(size, np.int64), np.zeros((size + 1, totals.shape[1]), np.int32)
    count = _merge(keys, totals, more_keys, more_totals, merged, sums)
    return merged[:count], sums[: count + 1]


@compiled
def _accumulate(keys: Ints, order: Ints, events: Totals, distinct: Ints, totals: Totals) -> int:
    count, is_new = 0, True
    for number, each in enumerate(order):
        for column in range(events.shape[1]):
            totals[count + 1, column] = totals[count + (not is_new), column] + events[each % len(events), column]
        is_new = number + 1 == len(order) or keys[order[number + 1]] != keys[each]
        distinct[count] = keys[each]
        count += is_new and _counts(totals, count)
    return count


@compiled
def _merge(keys: Ints, totals: Totals, more_keys: Ints, more_totals: Totals, merged: Ints, sums: Totals) -> int:
    one = other = count = 0
    while one < len(keys) or other < len(more_keys):
        takes_one = other == len(more_keys) or (one < len(keys) and keys[one] <= more_keys[other])
        merged[count] = keys[one] if takes_one else more_keys[other]
        one, other = one + takes_one, other + (other < len(more_keys) and more_keys[other] == merged[count])
        for column in range(totals.shape[1]):
            sums[count + 1, column] = totals[one, column] + more_totals[other, column]
        count += _counts(sums, count)
    return count


@compilable
def _counts(totals: Totals, place: int) -> bool:
    """Whether the events of the key at this place do not cancel out."""
    differs = False
    for column in range(totals.shape[1]):
        differs |= totals[place + 1, column] != totals[place, column]
    return differs
