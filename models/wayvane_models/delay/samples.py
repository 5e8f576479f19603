"""Training cases: past flights, each seen from a moment drawn at random."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wayvane_models.delay.cases import DAY_STAGE_LEAD, HOURS_STAGE_LEAD, Cases, Stage
from wayvane_models.delay.flights import AIRCRAFT_NOTICE, Flights
from wayvane_models.delay.history import History
from wayvane_models.delay.units import DAY, NEVER, Columns, Floats, Ints, Mask

SIZES = {Stage.SCHEDULE: 150_000, Stage.DAY: 200_000, Stage.HOURS: 360_000, Stage.DEPARTED: 250_000}
"""The most cases that each stage learns from."""
VIEWS = {Stage.SCHEDULE: 1, Stage.DAY: 1, Stage.HOURS: 2, Stage.DEPARTED: 1}
WITHHELD = 0.05
"""The share of cases that lose their aircraft, their weather or all news, as requests sometimes will."""


def table(features: Columns, names: Iterable[str]) -> Floats:
    return np.array([features[name] for name in names], np.float32).T


@dataclass(frozen=True)
class Sample:
    """The cases of one stage, and their features."""

    cases: Cases
    described: Columns
    rows: Ints
    """Which of those described are these cases. Parts of a sample share its features, which are large."""

    @classmethod
    def draw(cls, history: History, stage: Stage, seed: int) -> Self:
        random = np.random.default_rng([seed, stage])
        rows = np.flatnonzero(history.flights.settled < NEVER).repeat(VIEWS[stage])
        flights = history.flights[np.sort(random.permutation(rows)[: SIZES[stage]])]
        no_aircraft, no_weather, no_news = random.random((3, len(flights))) < WITHHELD
        flights = replace(flights, tail_number=flights.tail_number * ~no_aircraft)
        as_of = _moments(flights, stage, random)
        cases = Cases.at(history, flights, as_of)
        if stage == Stage.DEPARTED:
            cases = replace(cases, live=cases.live & ~no_news)
        if stage == Stage.DAY:  # The first days have no news yet. In a short history they are too many to lose.
            cases = replace(cases, stage=np.full(len(cases), stage))
        kept = (cases.stage == stage) & (as_of < flights.settled)
        cases = cases[kept]
        parts = [batch.describe(history, stage) for _, _, batch in cases.batches()]
        names = parts[0] if parts else ()
        features = {name: np.concatenate([part[name] for part in parts], dtype=np.float32) for name in names}
        for name, values in features.items():
            if "_weather." in name:
                values[no_weather[kept]] = np.nan
        return cls(cases, features, np.arange(len(cases)))

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(self.cases[rows], self.described, self.rows[rows])

    @property
    def features(self) -> Columns:
        return {name: values[self.rows] for name, values in self.described.items()}

    def with_features(self, more: Columns) -> Self:
        return type(self)(self.cases, self.features | more, np.arange(len(self)))

    @property
    def delays(self) -> Floats:
        return self.cases.flights.arr_delay

    def arrived(self) -> Self:
        return self[self.cases.flights.landed < NEVER]

    def thinned(self, size: int) -> Self:
        return self[:: -(-len(self) // size) or 1]

    def split(self) -> tuple[Self, Self]:
        """Cases to learn from, and later ones to be judged on."""
        moment = np.quantile(self.cases.flights.due, 0.7)
        return self[self.cases.flights.settled <= moment], self[self.cases.flights.due > moment]


def _moments(flights: Flights, stage: Stage, random: np.random.Generator) -> Ints:
    """Before pushback, the moment must not depend on the outcome: the lead would give it away."""
    size = len(flights)
    if stage == Stage.DEPARTED:
        return flights.left + random.integers(flights.block // 3 + 1)
    if stage == Stage.SCHEDULE:
        return flights.due - DAY_STAGE_LEAD - 1
    if stage == Stage.DAY:
        return flights.due - random.triangular(HOURS_STAGE_LEAD + 1, DAY, DAY_STAGE_LEAD, size).astype(np.int64)
    early = random.integers(AIRCRAFT_NOTICE + 1, HOURS_STAGE_LEAD + 1, size)
    assigned = random.integers(1, AIRCRAFT_NOTICE + 1, size)
    overdue = -random.exponential(45, size).astype(np.int64)
    return flights.due - np.choose(random.choice(3, size, p=[0.1, 0.7, 0.2]), [early, assigned, overdue])
