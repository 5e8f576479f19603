"""Forecasts to make, and samples of past ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.fares.data.keys import Floats, Ints, Prices, day_of, lead_of, series_of
from wayvane_models.fares.data.quotes import FRESH_DAYS, Quotes
from wayvane_models.runtime.compiled import compiled

HORIZON = 14
FURTHEST = HORIZON + FRESH_DAYS
"""A forecast starts from the latest quote, which may be some days old."""
NEAR_LEAD = 45
AT_ONCE = 8192
"""So many cases' features stay in the processor's cache."""


@dataclass(frozen=True)
class Cases:
    """Each case starts from a departure's price on the day of its quote, and asks for the price some days ahead."""

    sources: Sequence[Quotes]
    source: Ints
    """Which of them each case's key belongs to."""
    keys: Ints
    prices: Prices
    ages: Ints
    """How many days after its quote each case is asked. What the market did until then is known."""
    ahead: Ints

    @classmethod
    def of_records(cls, quotes: Quotes, records: Ints, ahead: Ints) -> Self:
        return cls([quotes], 0 * records, quotes.keys[records], quotes.price[records], 0 * records, ahead)

    def __len__(self) -> int:
        return len(self.ahead)

    def __getitem__(self, which: NDArray[Any] | slice) -> Self:
        columns: tuple[Any, ...] = self.source, self.keys, self.prices, self.ages, self.ahead
        return type(self)(self.sources, *(column[which] for column in columns))

    def parts(self) -> Iterator[Self]:
        if 0 < len(self) <= AT_ONCE:
            return iter([self])
        return (self[start : start + AT_ONCE] for start in range(0, len(self), AT_ONCE))

    def runs(self) -> Iterator[tuple[Quotes, int, int]]:
        """Each run of cases that share a source: that, its start and its end."""
        changes = (self.source[1:] != self.source[:-1]).nonzero()[0] + 1 if len(self.sources) > 1 else self.source[:0]
        for start, end in pairwise([0, *changes.tolist(), len(self)] if len(self) else []):
            yield self.sources[self.source[start]], start, end

    def runs_by_day(self) -> Iterator[tuple[Quotes, int, int, int, int]]:
        """Each run of cases that share a source, a series and the day of asking: those, its start and its end."""
        runs = np.empty((len(self.keys), 5), np.int64)
        for source, *run in runs[: _find_runs(self.source, self.keys, self.ages, runs)].tolist():
            yield self.sources[source], *run

    def per_source(self, work: Callable[[Self], NDArray[Any]]) -> NDArray[Any]:
        """For work that reads `quotes`, and gives a row for each case."""
        return np.concatenate([work(self[start:end]) for _, start, end in self.runs()])

    def at_most(self, count: int) -> Self:
        return self[np.sort(np.random.default_rng(0).permutation(len(self))[:count])]

    @property
    def quotes(self) -> Quotes:
        """Of cases that share one source."""
        return self.sources[self.source[0] if len(self) else 0]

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
    day, lead, is_quote = day_of(quotes.keys), lead_of(quotes.keys), (quotes.price > 0) & (quotes.records["age"] == 0)
    records = np.flatnonzero((day >= first) & (day < last) & (lead > 0) & is_quote)
    chance = np.where(lead[records] <= NEAR_LEAD, 1, 0.25 * (NEAR_LEAD / lead[records]) ** 2)
    records = records[_drawn(random, chance, least=most / 4, most=most / 4)]

    ahead = np.arange(1, FURTHEST + 1)
    seen = is_quote[quotes.find(quotes.keys[records, None] + ahead, within=0)] & (day[records, None] + ahead <= last)
    chance = seen * np.select([ahead <= 7, ahead <= HORIZON], [1, 0.2], 0.05)
    rows, columns = np.nonzero(_drawn(random, chance, least=most / 4, most=most))
    unseen = seen.argmax(1)[rows]  # the days before the next quote, on any of which the case may have been asked
    ages = random.integers(np.minimum(unseen, FRESH_DAYS) + 1)
    return replace(Cases.of_records(quotes, records[rows], ahead[columns]), ages=ages)


def _drawn(random: np.random.Generator, chance: NDArray[Any], least: float, most: float) -> NDArray[np.bool_]:
    """The chances are scaled so that between `least` and `most` are drawn, if there are that many."""
    expected = max(chance.sum(), 1e-9)
    return random.random(chance.shape) < chance * np.clip(expected, least, most) / expected


@compiled
def _find_runs(source: Ints, keys: Ints, ages: Ints, runs: Ints) -> int:
    count = 0
    for case, key in enumerate(keys):
        series, day, last = series_of(key), day_of(key) + ages[case], runs[max(count - 1, 0)]
        if not count or last[0] != source[case] or last[1] != series or last[2] != day:
            runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = source[case], series, day, case
            count += 1
        runs[count - 1, 4] = case + 1
    return count
