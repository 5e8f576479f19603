"""Quotes as sorted arrays, in which any price is found as it was known on any day."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayvane_models.fares.data.keys import (
    NEXT_SERIES,
    Floats,
    Index,
    Ints,
    find_all,
    latest,
    series_of,
)
from wayvane_models.fares.data.records import FRESH_DAYS, Records
from wayvane_models.runtime.compiled import compiled


class Label(NamedTuple):
    origin: str
    destination: str
    cabin: str
    currency: str
    airline: str


class Quotes:
    def __init__(self, records: Records, route: Ints, labels: Sequence[Label]) -> None:
        """For each series, `route` gives the series of its route's lowest fare, and `labels` its names."""
        self.keys, self.price, self.flights, self.hour = records
        self.log: Floats = np.log(self.price).astype(np.float32)
        self.route, self.labels, self.index = route, labels, Index.of(self.keys, len(route))

    def find(self, keys: Ints, within: int = FRESH_DAYS) -> Ints:
        """The latest record at or before each key, at most `within` days old."""
        found = np.empty(keys.shape, np.int64)
        find_all(self.index, keys.ravel(), within, found.ravel())
        return found

    def logs(self, keys: Ints, within: int = FRESH_DAYS) -> Floats:
        return self.log.take(self.find(keys, within))

    def lowest_of(self, members: Sequence[int]) -> Self:
        """The lowest fare on sale among several series, as series 0 of its own."""
        firsts = np.array(members)[:, None] * NEXT_SERIES
        ends = self.keys.searchsorted(firsts + np.array([0, NEXT_SERIES]))
        seen = np.unique(np.concatenate([self.keys[start:end] % NEXT_SERIES for start, end in ends]))
        found = self.find(firsts + seen)
        flights = self.flights[found].sum(0, dtype=np.int16)
        lowest = Records(seen, np.fmin.reduce(self.price[found]), flights, self.hour[found].max(0))
        return type(self)(Records.joined([lowest]), np.zeros(1, int), [self.labels[members[0]]])

    def on_route(self, keys: Ints) -> Ints:
        series = series_of(keys)
        return keys + (self.route[series] - series) * NEXT_SERIES

    @cached_property
    def typical(self) -> NDArray[np.float64]:
        """Each series' median price. It weighs errors, so that currencies count alike, and is never a feature."""
        prices = pl.DataFrame({"series": series_of(self.keys[1:]), "price": self.price[1:]}).drop_nans()
        medians, typical = prices.group_by("series").median(), np.ones(len(self.route))
        typical[medians["series"].to_numpy()] = medians["price"].to_numpy()
        return typical


@compiled
def prices_at(index: Index, price: Any, series: Ints, key: int, offsets: Ints, within: int, found: Any) -> int:
    """Gathers the prices of several series at offsets from a key's departure and day, and counts them."""
    count = 0
    for each in series:
        for offset in offsets:
            found[count] = price[latest(index, each * NEXT_SERIES + key % NEXT_SERIES + offset, within)]
            count += found[count] > 0
    return count
