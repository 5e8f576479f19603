"""Training cases: past flights, each seen from a moment drawn at random."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.core.features import Features, Names
from wayvane_models.delay.data.cases import DAY_STAGE_LEAD, HOURS_STAGE_LEAD, Cases, Stage
from wayvane_models.delay.data.counts import hash_uniform
from wayvane_models.delay.data.flights import AIRCRAFT_NOTICE, Flights
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Ints, Mask
from wayvane_models.delay.features.describe import features_of
from wayvane_models.delay.features.outlook import outlook_of

SIZES = {Stage.SCHEDULE: 150_000, Stage.DAY: 200_000, Stage.HOURS: 360_000, Stage.DEPARTED: 250_000}
"""About the most cases that each stage learns from."""
VIEWS = {Stage.SCHEDULE: 1, Stage.DAY: 1, Stage.HOURS: 2, Stage.DEPARTED: 1}
MISTIMED = 4 * HOUR
"""The most by which the weather that stands in for a forecast comes early or late."""
WITHHELD = 0.05
"""The share of cases that lose their aircraft, their weather or all news, as requests sometimes will."""


@dataclass(frozen=True)
class Sample:
    """The cases of one stage, in the order of their departures, and their features."""

    cases: Cases
    described: Features
    rows: Ints
    """Which of those described are these cases. Parts of a sample share its features, which are large."""
    outlooks: Floats
    """Beside `described`. Only the effect of forecasts learns from them."""

    @classmethod
    def draw(cls, history: History, flights: Flights, stage: Stage, share: float, seed: int) -> Self:
        """A share of the stage's possible cases, of flights that have an outcome."""
        drawn = [flights[hash_uniform(flights, seed, stage, view) < share] for view in range(VIEWS[stage])]
        draws = np.hstack(
            [[hash_uniform(part, seed, stage, view, draw) for draw in range(7)] for view, part in enumerate(drawn)]
        )
        flights = Flights.joined(drawn)
        order = np.lexsort((draws[0], flights.due))
        flights, (kind, when, *withheld, early, late) = flights[order], draws[:, order]
        no_aircraft, no_weather, no_news = np.less(withheld, WITHHELD)
        flights.tail_number[no_aircraft] = 0
        as_of = _moments(flights, stage, kind, when).astype(np.int64)
        cases = Cases.at(history, flights, as_of)
        if stage == Stage.DEPARTED:
            cases.views.live[no_news] = False
        if stage == Stage.DAY:  # The first days have no news yet. In a short history they are too many to lose.
            cases.views.stage[:] = stage
        kept = (cases.views.stage == stage) & (as_of < flights.settled)
        features = features_of(history, stage, cases := cases[kept])
        features.matrix[np.ix_(no_weather[kept], ["_weather." in name for name in features.names])] = np.nan
        outlooks = np.empty((len(cases), 0), np.float32)
        if stage != Stage.DEPARTED and len(history.sources.weather.conditions) + len(history.forecasts.conditions):
            outlooks = outlook_of(history, cases, (MISTIMED * (late - early)[kept]).astype(np.int64)).matrix
        return cls(cases, features, np.arange(len(cases)), outlooks)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Of whole samples. The result is the same wherever the chunks were cut."""
        cases = Cases.joined([part.cases for part in parts])
        features = Features(parts[0].names, np.concatenate([part.described.matrix for part in parts]))
        order = np.lexsort((cases.views.moment, cases.flights.service, cases.flights.due))
        width = max(part.outlooks.shape[1] for part in parts)
        outlooks = [
            p.outlooks if p.outlooks.shape[1] == width else np.full((len(p), width), np.nan, "f4") for p in parts
        ]
        return cls(cases[order], features, order, np.concatenate(outlooks))

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(self.cases[rows], self.described, self.rows[rows], self.outlooks)

    @property
    def names(self) -> Names:
        return self.described.names

    @property
    def features(self) -> Features:
        return self.described.rows(self.rows)

    @property
    def delays(self) -> Floats:
        return self.cases.flights.arr_delay

    def with_features(self, more: Features) -> Self:
        return type(self)(self.cases, self.features | more, np.arange(len(self)), self.outlooks[self.rows])

    def arrived(self) -> Self:
        return self[self.cases.flights.landed < NEVER]

    def thinned(self, size: int) -> Self:
        return self[:: -(-len(self) // size) or 1]

    def split(self) -> tuple[Self, Self]:
        """Cases to learn from, and later ones to be judged on."""
        moment = np.quantile(self.cases.flights.due, 0.7)
        return self[self.cases.flights.settled <= moment], self[self.cases.flights.due > moment]


def _moments(flights: Flights, stage: Stage, kind: Floats, when: Floats) -> Floats:
    """From two draws. Before pushback, the moment must not depend on the outcome: the lead would give it away."""
    if stage == Stage.DEPARTED:
        return flights.left + when * (flights.block // 3 + 1)
    if stage == Stage.SCHEDULE:
        return flights.due - DAY_STAGE_LEAD - 1.0
    if stage == Stage.DAY:  # most often about a day ahead
        furthest = np.where(kind < 0.43, HOURS_STAGE_LEAD + 1, DAY_STAGE_LEAD)
        return flights.due - (furthest + (DAY - furthest) * np.sqrt(when))
    early, assigned = AIRCRAFT_NOTICE + when * (HOURS_STAGE_LEAD - AIRCRAFT_NOTICE), when * AIRCRAFT_NOTICE
    return flights.due - np.select([kind < 0.1, kind < 0.8], [early, assigned], 45 * np.log1p(-when))
