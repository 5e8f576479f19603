"""How far a flight slips from its announced time: by a stated rule, which the history's announcements then correct."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from wayvane_models.delay.curves import Curves, logit
from wayvane_models.delay.data.cases import Cases
from wayvane_models.delay.data.flights import Event
from wayvane_models.delay.data.units import HOUR, NEVER, Floats, Ints, Mask

MIN_DELAY = 10
"""Boards show the scheduled time until they know better, so a smaller announced delay says nothing."""
KNOTS = np.array([-90, -60, -30, -15, -5, 5, 15, 30, 60, 120, 240, 480])
RULE: dict[Event, list[float]] = {
    "departure": [0.9995, 0.998, 0.99, 0.96, 0.85, 0.55, 0.38, 0.24, 0.11, 0.04, 0.01, 0.002],
    "arrival": [0.999, 0.995, 0.94, 0.78, 0.62, 0.47, 0.35, 0.22, 0.1, 0.04, 0.01, 0.002],
}
"""The chance of each knot's minutes or more on top of the announced delay. It is untested on real data."""
DELAYS, WAITS = np.array([30, 90, 180]), np.array([HOUR])
"""They group announcements by their delay, and by how far off their time still is."""
RULE_CANCELLED = np.array([0.01, 0.02, 0.04, 0.08])
RULE_WEIGHT = 20
"""In announcements of a group."""
GROUPS = (len(DELAYS) + 1) * (len(WAITS) + 1)


@dataclass(frozen=True)
class Slips:
    counts: Floats = field(default_factory=lambda: np.zeros((GROUPS, 3 + len(KNOTS))))
    """For each group: its cases, the cancelled, those with an outcome, and those that reached each knot."""

    @classmethod
    def fit(cls, cases: Cases) -> Self:
        cases = cases[is_announced(cases)]
        flights, slips = cases.flights, cls()
        reached = (flights.arr_delay - cases.views.announced)[:, None] >= KNOTS
        outcomes = np.column_stack([np.ones(len(cases)), flights.cancelled, flights.landed < NEVER, reached])
        np.add.at(slips.counts, _groups(cases), outcomes)
        return slips

    def applied(self, event: Event, cases: Cases, curves: Curves, cancellation: Floats) -> tuple[Curves, Floats]:
        """For announced cases. The other signs may show a longer delay still, and so each chance is the higher."""
        groups, announced = _groups(cases), cases.views.announced
        counts = self.counts[groups]
        chances = (counts[:, 3:] + RULE_WEIGHT * np.array(RULE[event])) / (counts[:, 2:3] + RULE_WEIGHT)
        cancelled = (counts[:, 1] + RULE_WEIGHT * RULE_CANCELLED[groups // (len(WAITS) + 1)]) / (
            counts[:, 0] + RULE_WEIGHT
        )
        chances = np.maximum(chances, curves.chances(announced[:, None] + KNOTS))
        return Curves.through(KNOTS, logit(chances), announced), np.maximum(cancellation, cancelled)


def is_announced(cases: Cases) -> Mask:
    return cases.views.announced >= MIN_DELAY


def _groups(cases: Cases) -> Ints:
    delay = cases.views.announced
    wait = cases.flights.due + delay - cases.views.as_of
    return DELAYS.searchsorted(delay, "right") * (len(WAITS) + 1) + WAITS.searchsorted(wait, "right")
