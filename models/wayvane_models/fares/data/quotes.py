"""Series of prices as sorted arrays, in which any price is found as it was known on any day.

A record is a series' price for one departure on one day. A path is the records of one series and departure.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayvane_models.fares.data.keys import DAY_BITS, NEXT_SERIES, Floats, Ints, Prices, series_of
from wayvane_models.fares.data.offers import Offer
from wayvane_models.runtime.compiled import compilable, compiled

FRESH_DAYS = 7
"""A quote stands this long when nobody looks again."""
NO_TIME = -1
RECORD = np.dtype(
    [
        ("price", "f8"),  # NaN if the flight was gone, and negated if it is implausible
        ("log", "f4"),  # of a price above 0, else NaN
        ("second", "i4"),  # of the day, at which it was quoted
        ("flights", "i2"),  # how many offers were on sale
        ("hour", "i1"),  # of the departure
        ("age", "i1"),  # of a lowest fare, in days since it was quoted
    ],
    align=True,
)
Records = NDArray[Any]
NO_KEY, NO_RECORD = np.array([-1 << 62]), np.array([(np.nan, np.nan, NO_TIME, 0, NO_TIME, 0)], RECORD)


class Index(NamedTuple):
    """Record 0 stands for "no quote", so that a look-up needs no branch."""

    keys: Ints
    records: Records
    paths: Ints
    first_keys: Ints
    """Of each path."""
    first_paths: Ints
    """Of each series."""
    route: Ints
    """For each series, that of its market's lowest fare."""


class Quotes:
    def __init__(
        self, parts: Sequence[tuple[Ints, Records]], route: Ints, labels: Sequence[Offer], is_offer: NDArray[np.bool_]
    ) -> None:
        """Of parts whose keys rise throughout. A series is one offer's, or else the lowest fare of several."""
        self.is_offer, self.pools = is_offer, dict[tuple[int, int], Any]()
        self.keys = keys = np.concatenate([NO_KEY, *(part[0] for part in parts)])
        self.records = records = np.concatenate([NO_RECORD, *(part[1] for part in parts)], dtype=RECORD)
        self.price: Prices = records["price"]
        self.log: Floats = records["log"]
        firsts = np.flatnonzero(np.diff(keys >> DAY_BITS)) + 1
        paths = keys[firsts] >> DAY_BITS
        first_paths = paths.searchsorted(np.arange(len(route) + 1) << DAY_BITS)
        self.index, self.labels = Index(keys, records, paths, np.append(firsts, len(keys)), first_paths, route), labels

    @classmethod
    def joined(cls, markets: Sequence["Quotes"]) -> Self:
        firsts = np.cumsum([0, *(len(each.labels) for each in markets)]).tolist()
        pairs = list(zip(markets, firsts, strict=False))
        parts = [(each.keys[1:] + first * NEXT_SERIES, each.records[1:]) for each, first in pairs]
        route = np.concatenate([np.zeros(0, np.int64), *(each.index.route + first for each, first in pairs)])
        is_offer = np.concatenate([np.zeros(0, bool), *(each.is_offer for each in markets)])
        return cls(parts, route, [label for each in markets for label in each.labels], is_offer)

    def of_series(self, series: int) -> tuple[Ints, Records]:
        """Its records, with keys as those of series 0."""
        start, end = self.index.first_keys[self.index.first_paths[series : series + 2]]
        return self.keys[start:end] - series * NEXT_SERIES, self.records[start:end]

    def find(self, keys: Ints, within: int = FRESH_DAYS) -> Ints:
        """The latest record at or before each key, at most `within` days old."""
        found = np.empty(keys.shape, np.int64)
        _find_all(self.index, keys.ravel(), within, found.ravel())
        return found

    def logs(self, keys: Ints, within: int = FRESH_DAYS) -> Floats:
        return self.log[self.find(keys, within)]

    @cached_property
    def typical(self) -> Prices:
        """Each series' median price. It weighs errors, so that currencies count alike, and is never a feature."""
        prices = pl.DataFrame({"series": series_of(self.keys), "price": self.price}).drop_nans()
        medians, typical = prices.filter(pl.col("price") > 0).group_by("series").median(), np.ones(len(self.labels))
        typical[medians["series"].to_numpy()] = medians["price"].to_numpy()
        return typical


@compilable
def on_route(index: Index, keys: Any) -> Any:
    series = series_of(keys)
    return keys + (index.route[series] - series) * NEXT_SERIES


@compilable
def path_of(index: Index, key: int) -> int:
    """-1 if the series has no record of the key's departure."""
    series, wanted = series_of(key), key >> DAY_BITS
    if not 0 <= series < len(index.first_paths) - 1:
        return -1
    path = _last_up_to(index.paths, index.first_paths[series], index.first_paths[series + 1], wanted)
    return path if path >= 0 and index.paths[path] == wanted else -1


@compilable
def latest_in(index: Index, path: int, key: int, within: int) -> int:
    """The place of the path's last record up to this key, if it is at most `within` days older; else 0."""
    if path < 0:
        return 0
    place = _last_up_to(index.keys, index.first_keys[path], index.first_keys[path + 1], key)
    return place if place > 0 and key - index.keys[place] <= within else 0


@compilable
def latest(index: Index, key: int, within: int) -> int:
    return latest_in(index, path_of(index, key), key, within)


@compilable
def log_at(index: Index, key: int, within: int) -> float:
    return index.records[latest(index, key, within)].log


@compiled
def last_days(index: Index, key: int, days: int) -> tuple[int, int]:
    """The start and the end of the path's records up to this key that are at most so many days older."""
    start = end = latest(index, key, days)
    while end and key - index.keys[start - 1] <= days:
        start -= 1
    return start, end + (end > 0)


@compilable
def paths_before(index: Index, key: int, days: int) -> range:
    """Those of the key's series that depart up to so many days before it."""
    first, end, path = index.first_paths[series_of(key)], index.first_paths[series_of(key) + 1], key >> DAY_BITS
    start = _last_up_to(index.paths, first, end, path - days - 1) + 1
    return range(max(start, first), _last_up_to(index.paths, first, end, path - 1) + 1)


@compiled
def _find_all(index: Index, keys: Ints, within: int, places: Ints) -> None:
    for number, key in enumerate(keys):
        places[number] = latest(index, key, within)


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
