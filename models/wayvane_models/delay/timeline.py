"""Events sorted by group and time, so that "the last hour at this airport" is two binary searches."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wayvane_models.delay.units import Columns, Floats, Ints, Mask

TIME_BITS = 29
"""A key is a group's hash, of which these low bits are replaced by the minute. They span the years 1460 to 2480."""
GROUP_MASK, MIDDLE = -1 << TIME_BITS, 1 << TIME_BITS - 1
MIXER = np.int64(0x5851F42D4C957F2D)


@lru_cache(65536)
def hashed(name: str | None) -> int:
    """A name as a number, 0 for none. With no vocabulary, an unseen name simply has no events."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), signed=True) if name else 0


def paired(first: Ints, second: Ints | int) -> Ints:
    """The hash of an ordered pair."""
    return (first * MIXER + second) * MIXER


def labelled(names: Sequence[str], *blocks: NDArray[Any]) -> Columns:
    """Features by name, from blocks whose last axis is the case."""
    return dict(zip(names, (row for block in blocks for row in block.reshape(-1, block.shape[-1])), strict=True))


def _keys(groups: Ints, minutes: Ints) -> Ints:
    return (groups & GROUP_MASK) + MIDDLE + minutes


class Timeline:
    """Finds a group's events by time."""

    def __init__(self, groups: Ints, minutes: Ints) -> None:
        keys = _keys(groups, minutes)
        self.order = np.argsort(keys, kind="stable")
        self.keys = keys[self.order]

    def count(self, groups: Ints, until: Ints) -> Ints:
        """A running count, of which only differences within a group have meaning."""
        return self.keys.searchsorted(_keys(groups, until), "right")

    def latest(self, groups: Ints, after: Ints, until: Ints, depth: int) -> tuple[Ints, Mask]:
        """The rows of each group's last events in `(after, until]`, newest first, and which of them exist."""
        positions = self.count(groups, until) - np.arange(1, depth + 1)[:, None]
        exists = positions >= self.count(groups, after)
        return self.order[positions * exists], exists

    def spread(self, groups: Ints, after: Ints, until: Ints) -> tuple[Ints, Mask]:
        """As `latest`, to the depth of the group that has most."""
        depth = (self.count(groups, until) - self.count(groups, after)).max(initial=0)
        return self.latest(groups, after, until, depth)


class Tally:
    """Sums of whole numbers over any stretch of time, which events outside the stretch cannot even round."""

    def __init__(self, groups: Ints, minutes: Ints, values: Sequence[ArrayLike]) -> None:
        """`groups` has a row for each way of grouping the events, and a column for each event."""
        keys = _keys(groups, minutes).ravel()
        order = np.argsort(keys)
        events = np.empty((len(minutes), len(values)), np.int32)
        for column, value in enumerate(values):
            events[:, column] = value
        # Totals may wrap around: their differences are still right.
        totals = np.zeros((len(keys) + 1, len(values)), np.int32)
        np.cumsum(events.take(order % max(len(minutes), 1), axis=0), axis=0, out=totals[1:])
        keys = keys[order]
        lasts = np.flatnonzero(np.diff(keys, append=keys[-1:] + 1))
        self.keys, self.totals = keys[lasts], totals.take(np.append(0, lasts + 1), axis=0)

    def through(self, groups: Ints, minutes: Ints) -> NDArray[np.int32]:
        """The running totals at each minute, with the values along a new last axis."""
        return self.totals.take(self.keys.searchsorted(_keys(groups, minutes), "right"), axis=0)

    def recent(self, groups: Ints, moment: Ints, spans: Ints) -> Floats:
        """Sums over the spans that end at each moment, by value, group, span and case. `spans` starts with a 0."""
        totals = self.through(groups[:, None], moment - spans[:, None])
        return (totals[:, :1] - totals[:, 1:]).transpose(3, 0, 1, 2).astype(np.float32, order="C")


class Queue:
    """Who is waiting at a moment. Each joins with one event and leaves with another, so no answer looks ahead."""

    def __init__(self, groups: Ints, joins: Ints, leaves: Ints) -> None:
        waits = leaves > joins
        joins, signs = joins[waits], np.repeat([1, -1], waits.sum())
        moments = np.append(joins, leaves[waits])
        self.tally = Tally(np.tile(groups[:, waits], 2), moments, [signs, np.append(joins, -joins)])

    def at(self, groups: Ints, moment: Ints) -> Ints:
        """How many are waiting, and for how many minutes in all they have been."""
        count, joined = self.tally.through(groups, moment).transpose(2, 0, 1)
        return np.array([count, count * moment.astype(np.int32) - joined])
