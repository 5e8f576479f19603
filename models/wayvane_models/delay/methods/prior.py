"""`prior`, the baseline: every flight fares as the training flights did."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wayvane_models.delay.curves import KNOTS, Curves, logit
from wayvane_models.delay.data.flights import Flights
from wayvane_models.delay.data.units import NEVER, Floats, Ints


@dataclass(frozen=True)
class Prior:
    knots: Ints
    chances: Floats
    """The share of arrivals with each knot's delay or more."""
    cancelled: float

    @staticmethod
    def count(flights: Flights, cuts: Ints) -> Ints:
        """All flights, the cancelled, the arrived, and those that reached each knot. Counts add up."""
        delays = np.sort(flights.arr_delay[flights.landed < NEVER])
        reached = len(delays) - delays.searchsorted(np.union1d(KNOTS, cuts))
        return np.array([len(flights), flights.cancelled.sum(), len(delays), *reached])

    @classmethod
    def of(cls, counts: Ints, cuts: Ints) -> Self:
        flights, cancelled, arrived = counts[:3].tolist()
        # Half a flight more keeps a grade that has not been seen from being impossible.
        return cls(np.union1d(KNOTS, cuts), (counts[3:] + 0.5) / (arrived + 1), cancelled / flights)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(np.array(saved["knots"]), np.array(saved["chances"]), saved["cancelled"])

    def curves(self, size: int) -> Curves:
        return Curves.through(self.knots, np.tile(logit(self.chances), (size, 1)))

    def within_grades(self, cuts: Ints) -> Floats:
        """For each grade, the chance of each knot's delay or more, given that grade."""
        bounds = np.array([1, *self.chances[self.knots.searchsorted(cuts)], 0])[:, None]
        inside = (self.chances - bounds[1:]) / np.maximum(bounds[:-1] - bounds[1:], 1e-12)
        return np.where(self.knots <= np.append(-NEVER, cuts)[:, None], 1, inside.clip(0, 1))
