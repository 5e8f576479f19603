"""Events sorted by group and time, so that "the last hour at this airport" is two binary searches."""

from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wayvane_models.delay.data.units import Ints
from wayvane_models.runtime.compiled import compilable, compiled

TIME_BITS = 29
"""A key is a group's hash, of which these low bits are replaced by the minute. They span the years 1460 to 2480."""
GROUP_MASK, MIDDLE = -1 << TIME_BITS, 1 << TIME_BITS - 1
BUCKETS, BUCKET_SHIFT = 1 << 15, 49
WAYS = 4
MIXER = np.int64(0x5851F42D4C957F2D)
REMOVED = -1 << 31
Buckets = NDArray[np.int32]
"""Where the keys with each value of the highest bits begin, which spares a search most of its steps."""


@lru_cache(65536)
def hashed(name: str | None) -> int:
    """A name as a number, 0 for none. With no vocabulary, an unseen name simply has no events."""
    return int.from_bytes(blake2b(name.upper().encode(), digest_size=8).digest(), signed=True) if name else 0


@compilable
def paired(first: Any, second: Any) -> Any:
    """The hash of an ordered pair."""
    return (first * MIXER + second) * MIXER


@compilable
def key_of(group: Any, minute: Any) -> Any:
    return (group & GROUP_MASK) + MIDDLE + minute


def buckets_of(keys: Ints) -> Buckets:
    _count_buckets(keys, buckets := np.zeros(BUCKETS + 1, np.int32))
    return buckets


class Timeline(NamedTuple):
    """Finds a group's events by time."""

    keys: Ints
    buckets: Buckets
    ids: Ints
    """What tells apart, and orders, the events of one key."""
    rows: NDArray[np.int32]
    """The event at each place."""

    @classmethod
    def empty(cls) -> Self:
        none = np.zeros(0, np.int64)
        return cls(none, buckets_of(none), none, np.zeros(0, np.int32))

    @classmethod
    def of(cls, groups: Ints, minutes: Ints, ids: Ints, rows: ArrayLike) -> Self:
        return cls.empty().updated(groups, minutes, ids, rows)

    def updated(self, groups: Ints, minutes: Ints, ids: Ints, rows: ArrayLike) -> Self:
        """An event replaces any with its key and id. One whose row is `REMOVED` only takes that away."""
        if not len(ids):
            return self
        keys, size = key_of(groups, minutes), len(self.keys) + len(ids)
        order, buckets = np.lexsort((ids, keys)), self.buckets.copy()
        merged = type(self)(np.empty(size, np.int64), buckets, np.empty(size, np.int64), np.empty(size, np.int32))
        size = _merge(self, keys[order], ids[order], np.asarray(rows, np.int32)[order], merged)
        return type(self)(merged.keys[:size], buckets, merged.ids[:size], merged.rows[:size])

    def without(self, places: Ints) -> Self:
        keys = self.keys[places]
        return self.updated(keys, (keys & ~GROUP_MASK) - MIDDLE, self.ids[places], np.full(len(places), REMOVED))

    def between(self, groups: Ints, after: ArrayLike, until: ArrayLike) -> tuple[Ints, Ints]:
        """The places of each group's events in `(after, until]`, and which of the groups each is of."""
        starts, ends = (self.keys.searchsorted(key_of(groups, minutes), "right") for minutes in (after, until))
        owner = np.arange(len(groups)).repeat(counts := (ends - starts).clip(0))
        return np.arange(len(owner)) + (starts + counts - counts.cumsum())[owner], owner


@compilable
def count_up_to(values: Any, low: int, high: int, limit: int) -> int:
    """The place after the last of the sorted values that is within the limit. It lies from `low` to `high`."""
    size = high - low  # no branch waits for a value, so the processor can work on several searches at once
    while size > WAYS:
        step, within = size // WAYS, 0
        for probe in range(1, WAYS):
            within += values[np.uint64(low + probe * step)] <= limit
        low, size = low + within * step, size - (WAYS - 1) * step
    count = low
    for probe in range(size):
        count += values[np.uint64(low + probe)] <= limit
    return count


@compilable
def place(events: Any, group: int, minute: int) -> int:
    """The place after a group's last event by this minute, among `keys` with `buckets`."""
    key = key_of(group, minute)
    first, end = bucket_of(events, key)
    return count_up_to(events.keys, first, end, key)


@compilable
def bucket_of(events: Any, key: int) -> tuple[int, int]:
    return np.int64(events.buckets[_bucket(key)]), np.int64(events.buckets[_bucket(key) + 1])  # type: ignore[return-value]


@compilable
def newest_first(events: Timeline, group: int, after: int, until: int) -> range:
    """The places of a group's events in `(after, until]`."""
    return range(place(events, group, until) - 1, place(events, group, after) - 1, -1)


@compilable
def _bucket(key: int) -> int:
    return (key >> BUCKET_SHIFT) + BUCKETS // 2


@compiled
def _count_buckets(keys: Ints, buckets: Buckets) -> None:
    for end, key in enumerate(keys):
        buckets[_bucket(key) + 1] = end + 1
    for bucket in range(BUCKETS):
        buckets[bucket + 1] = max(buckets[bucket + 1], buckets[bucket])


@compiled
def _merge(old: Timeline, keys: Ints, ids: Ints, rows: NDArray[np.int32], merged: Timeline) -> int:
    """Returns the number of merged events, and moves the buckets along."""
    taken = count = bucket = 0
    for new in range(len(keys) + 1):
        end = len(old.keys)
        if new < len(keys):
            end = count_up_to(old.keys, taken, end, keys[new] - 1)
            while end < len(old.keys) and old.keys[end] == keys[new] and old.ids[end] <= ids[new]:
                end += 1
        while bucket <= (_bucket(keys[new]) if new < len(keys) else BUCKETS):
            merged.buckets[bucket] += count - taken
            bucket += 1
        _copy(old.keys[taken:end], merged.keys[count:])
        _copy(old.ids[taken:end], merged.ids[count:])
        _copy(old.rows[taken:end], merged.rows[count:])
        taken, count = end, count + end - taken
        if new < len(keys):
            count -= count > 0 and merged.keys[count - 1] == keys[new] and merged.ids[count - 1] == ids[new]
            merged.keys[count], merged.ids[count], merged.rows[count] = keys[new], ids[new], rows[new]
            count += rows[new] != REMOVED
    return count


@compilable
def _copy(values: Any, into: Any) -> None:
    for place in range(len(values)):
        into[place] = values[place]
