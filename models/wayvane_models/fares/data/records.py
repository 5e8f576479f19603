"""A record is a series' price for one departure on one day. A price of NaN says that the flight was gone."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.fares.data.keys import NEXT_DEPARTURE, NEXT_SERIES, Index, Ints, latest, lead_of, series_of
from wayvane_models.runtime.compiled import compilable, compiled

FRESH_DAYS = 7
"""A quote stands this long when nobody looks again."""
NO_HOUR = -1
NEAR_DEPARTURES = 7


class Records(NamedTuple):
    keys: Ints
    price: NDArray[np.float64]
    flights: NDArray[np.int16]
    """How many are on sale."""
    hour: NDArray[np.int8]

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """Of parts whose keys rise throughout. Record 0 stands for "no quote", so that a look-up needs no branch."""
        none = np.array([-1 << 62]), np.array([np.nan]), np.zeros(1, np.int16), np.full(1, NO_HOUR, np.int8)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def lowest(self, flights: np.ufunc = np.add) -> Self:
        """One record for each key, in order, with its lowest price."""
        order = np.argsort(self.keys)
        keys = self.keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        price, hour = np.fmin.reduceat(self.price[order], firsts), np.maximum.reduceat(self.hour[order], firsts)
        return type(self)(keys[firsts], price, flights.reduceat(self.flights[order], firsts, dtype=np.int16), hour)

    def of_groups(self, group: Ints, first: int) -> Self:
        """The lowest fares of the groups from a number on, given each series' group."""
        series = series_of(self.keys)
        members = (group >= first)[series]
        keys = self.keys + (group - np.arange(len(group)))[series] * NEXT_SERIES
        return type(self)(*(column[members] for column in self._replace(keys=keys))).lowest()

    def with_gone_flights(self, route: Ints) -> Self:
        """Adds a record without a price for the first day on which a flight was looked for and missing."""
        days = np.zeros(len(self.keys), np.int8)
        _days_until_gone(Index.of(self.keys, len(route)), self.price, route, days)
        last = np.flatnonzero(days)
        columns: Sequence[Any] = self
        added: Sequence[Any] = self.keys[last] + days[last], np.nan, 0, NO_HOUR
        return type(self)(*(np.insert(column, last + 1, more) for column, more in zip(columns, added, strict=True)))


@compiled
def _days_until_gone(index: Index, price: NDArray[np.float64], route: Ints, days: NDArray[np.int8]) -> None:
    """A flight was looked for if its route was quoted for that departure, or its own departures on both sides were."""
    for record in range(1, len(days)):
        key = index.keys[record]
        following = index.keys[record + 1] if record + 1 < len(days) else 1 << 62
        to_route = (route[series_of(key)] - series_of(key)) * NEXT_SERIES
        for missing in range(key + 1, min(following, key + 1 + min(FRESH_DAYS, lead_of(key)))):
            if price[latest(index, missing + to_route, 0)] > 0 or (
                _is_quoted_beside(index, price, missing, NEXT_DEPARTURE)
                and _is_quoted_beside(index, price, missing, -NEXT_DEPARTURE)
            ):
                days[record] = missing - key
                break


@compilable
def _is_quoted_beside(index: Index, price: NDArray[np.float64], key: int, step: int) -> bool:
    for steps in range(1, NEAR_DEPARTURES + 1):  # noqa: SIM110, as Numba compiles no generator
        if price[latest(index, key + steps * step, 0)] > 0:
            return True
    return False
