"""When an archive's flights were due. That decides where to split them, and what share of them to draw."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.delay.data.archive import Chunk
from wayvane_models.delay.data.flights import Flights
from wayvane_models.delay.data.timeline import paired
from wayvane_models.delay.data.units import DAY, NEVER, Floats, Ints

TEST_SHARE, MAX_TEST = 0.25, 90 * DAY
FOLDS = 6


@dataclass(frozen=True)
class FlightCounts:
    minutes: Ints
    arrivals: Ints
    """How many of the flights that were due to leave in each minute arrived."""
    flights: int
    """With an outcome."""
    first_landed: int
    last_news: int
    """The latest departure or arrival. A cancellation does not count, as it may be announced months ahead."""

    @classmethod
    def of(cls, chunk: Chunk) -> Self:
        flights = chunk.flights
        news = np.append(flights.left, flights.landed)
        due = np.unique(flights.due[flights.landed < NEVER], return_counts=True)
        first, last = flights.landed.min(initial=NEVER), news[news < NEVER].max(initial=-NEVER)
        return cls(*due, int((flights.settled < NEVER).sum()), int(first), int(last))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        minutes, arrivals, flights, first, last = zip(*(vars(part).values() for part in parts), strict=True)
        order = np.concatenate(minutes).argsort()
        return cls(np.concatenate(minutes)[order], np.concatenate(arrivals)[order], sum(flights), min(first), max(last))

    def arrived(self, since: int = -NEVER) -> int:
        return int(self.arrivals[self.minutes >= since].sum())

    def folds(self) -> "Folds":
        split = max(int(self._moments(np.array(1 - TEST_SHARE))), int(self.minutes[-1]) - MAX_TEST)
        earlier = 1 - self.arrived(split) / self.arrived()
        return Folds(self._moments(earlier * np.arange(1, FOLDS - 1) / (FOLDS - 1)) // DAY, split, self.last_news)

    def _moments(self, shares: Floats) -> Ints:
        return self.minutes[self.arrivals.cumsum().searchsorted(shares * self.arrived())]


@dataclass(frozen=True)
class Folds:
    """Runs of time. The last holds the flights whose outcome was not known at the split, which judge the others."""

    last_days: Ints
    split: int
    end: int
    """Flights that are settled later were cancelled in advance. Without their fellows, they would mislead."""

    def of(self, flights: Flights) -> Ints:
        return np.where(flights.settled > self.split, FOLDS - 1, self.last_days.searchsorted(flights.flight_date))


def hash_uniform(flights: Flights, *purpose: int) -> Floats:
    """A random number from 0 to 1 for each flight, from its own hash: however flights are dealt out, it is the same."""
    bits = paired(flights.service, flights.flight_date)
    for number in (*purpose, 0):
        bits = paired(bits ^ bits >> 29 & (1 << 35) - 1, number)
    return (bits >> 11) / 2**53 + 0.5
