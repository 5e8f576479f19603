"""A series, a departure and a day as one number, and how to find one among many."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.runtime.compiled import compilable, compiled

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]

DAY_BITS = 20
DAY_ZERO = 1 << 18
"""Days count from 1970, and this keeps earlier ones positive in a key."""
NEXT_DEPARTURE = 1 << DAY_BITS
"""Added to a key, as 1 is for the next day."""
NEXT_SERIES = 1 << 2 * DAY_BITS
SAME_LEAD = NEXT_DEPARTURE + 1


def key_of(series: Any, departure: Any, day: Any) -> Any:
    return (((series << DAY_BITS) + departure + DAY_ZERO) << DAY_BITS) + day + DAY_ZERO


@compilable
def series_of(keys: Any) -> Any:
    return keys >> 2 * DAY_BITS


@compilable
def departure_of(keys: Any) -> Any:
    return (keys >> DAY_BITS & (1 << DAY_BITS) - 1) - DAY_ZERO


@compilable
def day_of(keys: Any) -> Any:
    return (keys & (1 << DAY_BITS) - 1) - DAY_ZERO


@compilable
def lead_of(keys: Any) -> Any:
    return departure_of(keys) - day_of(keys)


class Index(NamedTuple):
    """Of sorted keys, the first of which stands for none. A path is the keys of one series and departure."""

    keys: Ints
    paths: Ints
    first_keys: Ints
    """Of each path."""
    first_paths: Ints
    """Of each series."""

    @classmethod
    def of(cls, keys: Ints, series: int) -> Self:
        firsts = np.flatnonzero(np.diff(keys >> DAY_BITS)) + 1
        paths = keys[firsts] >> DAY_BITS
        return cls(keys, paths, np.append(firsts, len(keys)), paths.searchsorted(np.arange(series + 1) << DAY_BITS))


@compilable
def latest(index: Index, key: int, within: int) -> int:
    """The place of the path's last key up to this one, if it is at most `within` days older; else 0."""
    series, wanted = series_of(key), key >> DAY_BITS
    if not 0 <= series < len(index.first_paths) - 1:
        return 0
    path = _last_up_to(index.paths, index.first_paths[series], index.first_paths[series + 1], wanted)
    if path < 0 or index.paths[path] != wanted:
        return 0
    place = _last_up_to(index.keys, index.first_keys[path], index.first_keys[path + 1], key)
    return place if place > 0 and key - index.keys[place] <= within else 0


@compiled
def find_all(index: Index, keys: Ints, within: int, places: Ints) -> None:
    for number, key in enumerate(keys):
        places[number] = latest(index, key, within)


@compiled
def last_days(index: Index, key: int, days: int) -> tuple[int, int]:
    """The start and the end of the path's keys up to this one that are at most so many days older."""
    start = end = latest(index, key, days)
    while end and key - index.keys[start - 1] <= days:
        start -= 1
    return start, end + (end > 0)


@compilable
def _last_up_to(values: Ints, start: int, end: int, limit: int) -> int:
    """Among rising whole numbers; -1 if none. Where few are missing, the two ends leave nothing to search."""
    if start == end or limit < values[start]:
        return -1
    high = min(end - 1, start + limit - values[start])
    low = max(start, end - 1 - max(values[end - 1] - limit, 0))
    while low < high:
        middle = (low + high + 1) >> 1
        low, high = (middle, high) if values[middle] <= limit else (low, middle - 1)
    return low
