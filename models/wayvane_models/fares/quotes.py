"""Quotes as sorted arrays, in which any price is found as it was known on any day."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]

FRESH_DAYS = 7
"""A quote stands this long when nobody looks again."""
DAY_BITS = 20
DAY_ZERO = 1 << 18
"""Days count from 1970, and this keeps earlier ones positive in a key."""
RECORD = pl.Schema(
    {
        "series": pl.Int64,
        "departure": pl.Int64,
        "day": pl.Int64,
        "price": pl.Float64,
        "flights": pl.Int16,
        "hour": pl.Int8,
    }
)


NEXT_DEPARTURE = 1 << DAY_BITS
"""Added to a key, as 1 is for the next day."""
NEXT_SERIES = 1 << 2 * DAY_BITS
SAME_LEAD = NEXT_DEPARTURE + 1


class Label(NamedTuple):
    origin: str
    destination: str
    cabin: str
    currency: str
    airline: str


def key_of(series: Any, departure: Any, day: Any) -> Any:
    return (((series << DAY_BITS) + departure + DAY_ZERO) << DAY_BITS) + day + DAY_ZERO


class Quotes:
    """A record is a series' price for one departure on one day. A price of NaN says that the flight was gone."""

    def __init__(self, records: pl.DataFrame, route: Ints, labels: Sequence[Label]) -> None:
        """For each series, `route` gives the series of its route's lowest fare, and `labels` its names."""
        keys = key_of(*(records[name].to_numpy() for name in ("series", "departure", "day")))
        order = np.argsort(keys, kind="stable")
        # Record 0 stands for "no quote", so that a look-up needs no branch.
        self.keys: Ints = np.append(-1 << 62, keys[order])
        self.price: NDArray[np.float64] = np.append(np.nan, records["price"].to_numpy()[order])
        self.log: Floats = np.log(self.price).astype(np.float32)
        self.flights: NDArray[np.int16] = np.append(np.int16(0), records["flights"].to_numpy()[order])
        self.hour: NDArray[np.int8] = np.append(np.int8(-1), records["hour"].fill_null(-1).to_numpy()[order])
        self.route, self.labels = route, labels

    def find(self, keys: Ints, within: int = FRESH_DAYS) -> Ints:
        """The latest record at or before each key, at most `within` days old."""
        found = self.keys.searchsorted(keys, "right") - 1
        return found * (keys - self.keys[found] <= within)

    def logs(self, keys: Ints, within: int = FRESH_DAYS) -> Floats:
        return self.log[self.find(keys, within)]

    def lowest_of(self, members: Sequence[int]) -> Self:
        """The lowest fare on sale among several series, as series 0 of its own."""
        firsts = np.array(members)[:, None] * NEXT_SERIES
        ends = self.keys.searchsorted(firsts + np.array([0, NEXT_SERIES]))
        seen = np.unique(np.concatenate([self.keys[start:end] % NEXT_SERIES for start, end in ends]))
        found = self.find(firsts + seen)
        places = np.zeros_like(seen), departure_of(seen), day_of(seen)
        values = np.fmin.reduce(self.price[found]), self.flights[found].sum(0), self.hour[found].max(0)
        records = pl.DataFrame([*places, *values], RECORD, orient="col")
        return type(self)(records, np.zeros(1, int), [self.labels[members[0]]])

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


def series_of(keys: Ints) -> Ints:
    return keys >> 2 * DAY_BITS


def departure_of(keys: Ints) -> Ints:
    return (keys >> DAY_BITS & (1 << DAY_BITS) - 1) - DAY_ZERO


def day_of(keys: Ints) -> Ints:
    return (keys & (1 << DAY_BITS) - 1) - DAY_ZERO


def lead_of(keys: Ints) -> Ints:
    return departure_of(keys) - day_of(keys)


def with_gone_flights(records: pl.DataFrame, route: Ints) -> pl.DataFrame:
    """Adds a record without a price for the first day on which a flight was looked for and missing.

    It was looked for if its route was quoted for that departure, or its own departures on both sides were.
    """
    series, departure, day = (records[name].to_numpy() for name in ("series", "departure", "day"))
    keys = np.sort(key_of(series, departure, day))
    priced = records["price"].is_not_null().to_numpy()
    of_routes = np.sort(key_of(route[series], departure, day)[priced])
    by_day = np.concatenate([[-1 << 62], np.sort(key_of(series, day, departure)[priced]), [1 << 62]])
    following = np.append(keys[1:], 1 << 62)
    missing, gone = keys, []
    for _ in range(FRESH_DAYS):
        still = (missing + 1 < following) & (lead_of(missing) > 0)
        missing, following = missing[still] + 1, following[still]
        series, departure, day = series_of(missing), departure_of(missing), day_of(missing)
        on_route, beside = key_of(route[series], departure, day), key_of(series, day, departure)
        after = by_day.searchsorted(beside)
        looked = (of_routes.searchsorted(on_route, "right") > of_routes.searchsorted(on_route)) | (
            (by_day[after] - beside <= 7) & (beside - by_day[after - 1] <= 7)
        )
        gone.append(missing[looked])
        missing, following = missing[~looked], following[~looked]
    found = np.concatenate(gone)
    added = pl.DataFrame({"series": series_of(found), "departure": departure_of(found), "day": day_of(found)})
    return pl.concat([records, added.with_columns(price=None, flights=0, hour=None).cast(RECORD)])
