"""`prior`, the baseline: every flight fares as the training flights did."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.core.features import Features
from wayvane_models.delay.curves import KNOTS, Curves, logit
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.units import NEVER, Floats, Ints
from wayvane_models.delay.method import Fit, Method


@dataclass(frozen=True)
class Prior(Method):
    name = "prior"
    is_baseline = always_tried = True

    knots: Ints
    chances: Floats
    """The share of arrivals with each knot's delay or more."""
    cancelled: float

    @classmethod
    def fit(cls, fit: Fit) -> Self:
        flights, cancelled, arrived = fit.outcomes[:3].tolist()
        # Half a flight more keeps a grade that has not been seen from being impossible.
        return cls(np.union1d(KNOTS, fit.settings.cuts), (fit.outcomes[3:] + 0.5) / (arrived + 1), cancelled / flights)

    def curves(self, stage: Stage, features: Features) -> Curves:
        return Curves.through(self.knots, np.tile(logit(self.chances), (len(features.matrix), 1)))

    def within_grades(self, cuts: Ints) -> Floats:
        """For each grade, the chance of each knot's delay or more, given that grade."""
        bounds = np.array([1, *self.chances[self.knots.searchsorted(cuts)], 0])[:, None]
        inside = (self.chances - bounds[1:]) / np.maximum(bounds[:-1] - bounds[1:], 1e-12)
        return np.where(self.knots <= np.append(-NEVER, cuts)[:, None], 1, inside.clip(0, 1))
