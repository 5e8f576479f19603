"""Events sorted by group and time, so that "the last hour at this airport" is two binary searches."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wayvane_models.delay.data.units import Ints
from wayvane_models.runtime.compiled import compilable

TIME_BITS = 29
"""A key is a group's hash, of which these low bits are replaced by the minute. They span the years 1460 to 2480."""
GROUP_MASK, MIDDLE = -1 << TIME_BITS, 1 << TIME_BITS - 1
BUCKETS, BUCKET_SHIFT = 1 << 15, 49
WAYS = 4
MIXER = np.int64(0x5851F42D4C957F2D)


@lru_cache(65536)
def hashed(name: str | None) -> int:
    """A name as a number, 0 for none. With no vocabulary, an unseen name simply has no events."""
    return int.from_bytes(blake2b(name.upper().encode(), digest_size=8).digest(), signed=True) if name else 0


@compilable
def paired(first: Any, second: Any) -> Any:
    """The hash of an ordered pair."""
    return (first * MIXER + second) * MIXER


@compilable
def _key(group: Any, minute: Any) -> Any:
    return (group & GROUP_MASK) + MIDDLE + minute


def _buckets(keys: Ints) -> NDArray[np.int32]:
    """Where the keys with each value of the highest bits begin, which spares a search most of its steps."""
    return np.append(keys.searchsorted(np.arange(-BUCKETS // 2, BUCKETS // 2) << BUCKET_SHIFT), len(keys)).astype("i4")


class Timeline(NamedTuple):
    """Finds a group's events by time."""

    keys: Ints
    buckets: NDArray[np.int32]
    rows: Ints
    """The event at each place."""

    @classmethod
    def of(cls, groups: Ints, minutes: Ints) -> Self:
        keys = _key(groups, minutes)
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        return cls(keys, _buckets(keys), order)


class EventSums(NamedTuple):
    """Sums of whole numbers over any span of time, free of rounding errors."""

    keys: Ints
    buckets: NDArray[np.int32]
    totals: NDArray[np.int32]

    @classmethod
    def of(cls, groups: ArrayLike, minutes: Ints, values: Sequence[ArrayLike]) -> Self:
        """`groups` has a row for each way of grouping the events, and a column for each event."""
        keys = _key(np.asarray(groups), minutes).ravel()
        order = np.argsort(keys)
        events = np.empty((len(minutes), len(values)), np.int32)
        for column, value in enumerate(values):
            events[:, column] = value
        # Totals may wrap around: their differences are still right.
        totals = np.zeros((len(keys) + 1, len(values)), np.int32)
        np.cumsum(events.take(order % max(len(minutes), 1), axis=0), axis=0, out=totals[1:])
        keys = keys[order]
        lasts = np.flatnonzero(np.diff(keys, append=keys[-1:] + 1))
        keys = keys[lasts]
        return cls(keys, _buckets(keys), totals.take(np.append(0, lasts + 1), axis=0))

    @classmethod
    def of_queue(cls, groups: Ints, joins: Ints, leaves: Ints) -> Self:
        """For `waiting`. Each joins with one event and leaves with another, so no answer looks ahead."""
        waits = leaves > joins
        joins, signs = joins[waits], np.repeat([1, -1], waits.sum())
        return cls.of(np.tile(groups[:, waits], 2), np.append(joins, leaves[waits]), [signs, np.append(joins, -joins)])


@compilable
def count_up_to(values: Any, low: int, high: int, limit: int) -> int:
    """The place after the last of the sorted values that is within the limit. It lies from `low` to `high`."""
    while high - low > WAYS:  # several probes at once, so that their waits for memory overlap
        step, within = (high - low) // WAYS, 0
        for probe in range(1, WAYS):
            within += values[np.uint64(low + probe * step)] <= limit
        low, high = low + within * step, high if within == WAYS - 1 else low + (within + 1) * step
    count = low
    for probe in range(low, high):
        count += values[np.uint64(probe)] <= limit
    return count


@compilable
def place(events: Timeline | EventSums, group: int, minute: int) -> int:
    """The place after a group's last event by this minute."""
    key = _key(group, minute)
    bucket = (key >> BUCKET_SHIFT) + BUCKETS // 2
    return count_up_to(events.keys, events.buckets[bucket], events.buckets[bucket + 1], key)


@compilable
def newest_first(events: Timeline, group: int, after: int, until: int) -> range:
    """The places of a group's events in `(after, until]`."""
    return range(place(events, group, until) - 1, place(events, group, after) - 1, -1)


@compilable
def recent(sums: EventSums, group: int, moment: int, span: int) -> tuple[float, float, float, float, float]:
    """The sums of each value over the minutes that end at the moment, padded with zeros."""
    then, now = sums.totals[place(sums, group, moment - span)], sums.totals[place(sums, group, moment)]
    return _gain(then, now, 0), _gain(then, now, 1), _gain(then, now, 2), _gain(then, now, 3), _gain(then, now, 4)


@compilable
def waiting(queue: EventSums, group: int, moment: int) -> tuple[float, float]:
    """How many are waiting, and for how many minutes in all they have been."""
    totals = queue.totals[place(queue, group, moment)]
    return float(totals[0]), float(np.int32(totals[0] * moment - totals[1]))


@compilable
def _gain(then: Any, now: Any, column: int) -> float:
    return float(np.int32(now[column] - then[column])) if column < len(now) else 0.0
