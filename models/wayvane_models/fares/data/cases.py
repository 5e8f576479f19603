"""Forecasts to make, and samples of past ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.fares.data.keys import Floats, Ints, day_of, lead_of, series_of
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.fares.data.records import FRESH_DAYS

HORIZON = 14
FURTHEST = HORIZON + FRESH_DAYS
"""A forecast starts from the latest quote, which may be some days old."""
NEAR_LEAD = 45
AT_ONCE = 8192

Prices = NDArray[np.float64]


@dataclass(frozen=True)
class Cases:
    """Each case starts from a price for a departure on a day, and asks for the price some days ahead."""

    quotes: Quotes
    keys: Ints
    prices: Prices
    ahead: Ints

    @classmethod
    def of_records(cls, quotes: Quotes, records: Ints, ahead: Ints) -> Self:
        return cls(quotes, quotes.keys[records], quotes.price[records], ahead)

    def __len__(self) -> int:
        return len(self.ahead)

    def __getitem__(self, which: NDArray[Any] | slice) -> Self:
        return type(self)(self.quotes, self.keys[which], self.prices[which], self.ahead[which])

    def parts(self) -> Iterator[Self]:
        """Small enough for their features to stay in the processor's cache."""
        return (self[start : start + AT_ONCE] for start in range(0, len(self), AT_ONCE))

    def at_most(self, count: int) -> Self:
        return self[np.sort(np.random.default_rng(0).permutation(len(self))[:count])]

    @cached_property
    def starts(self) -> tuple[Ints, Ints]:
        """The first case of each run that starts alike, and each case's run. A run shares most of its features."""
        new = np.ones(len(self), bool)
        new[1:] = (self.keys[1:] != self.keys[:-1]) | (self.prices[1:] != self.prices[:-1])
        return np.flatnonzero(new), new.cumsum() - 1

    @property
    def lead(self) -> Ints:
        return lead_of(self.keys)

    @property
    def scale(self) -> Prices:
        return self.quotes.typical[series_of(self.keys)]

    def outcomes(self) -> Prices:
        return self.quotes.price[self.quotes.find(self.keys + self.ahead, within=0)]

    def moves(self) -> Floats:
        """The outcomes, as log ratios to the starting prices."""
        return np.log(self.outcomes() / self.prices).astype(np.float32)

    def weights(self) -> Floats:
        """The same relative error costs more on a fare that is high for its series."""
        return np.clip(self.prices / self.scale, 0.3, 3).astype(np.float32)


def sample_cases(quotes: Quotes, first: int, last: int, most: int, seed: int = 0) -> Cases:
    """Cases quoted from day `first` on, whose outcome was seen by day `last`. Near departures and days are favoured."""
    random = np.random.default_rng(seed)
    day, lead = day_of(quotes.keys), lead_of(quotes.keys)
    records = np.flatnonzero((day >= first) & (day < last) & (lead > 0) & (quotes.price > 0))
    chance = np.where(lead[records] <= NEAR_LEAD, 1, 0.25 * (NEAR_LEAD / lead[records]) ** 2)
    records = records[_drawn(random, chance, least=most / 40, most=most / 4)]
    ahead = np.arange(1, FURTHEST + 1)
    seen = np.isfinite(quotes.logs(quotes.keys[records, None] + ahead, within=0)) & (day[records, None] + ahead <= last)
    chance = seen * np.select([ahead <= 7, ahead <= HORIZON], [1, 0.2], 0.05)
    rows, columns = np.nonzero(_drawn(random, chance, least=most / 40, most=most))
    return Cases.of_records(quotes, records[rows], ahead[columns])


def _drawn(random: np.random.Generator, chance: NDArray[Any], least: float, most: float) -> NDArray[np.bool_]:
    """The chances are scaled so that between `least` and `most` are drawn, if there are that many."""
    expected = max(chance.sum(), 1e-9)
    return random.random(chance.shape) < chance * np.clip(expected, least, most) / expected
