"""The trained methods together, with the one that answers by default."""

from dataclasses import dataclass, field

import numpy as np

from wayvane_models.core.model import Fitted
from wayvane_models.core.persistence import Saveable
from wayvane_models.core.selection import Choice
from wayvane_models.fares.calibration import Bands
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Prices
from wayvane_models.fares.method import BASELINE, Method

UNTRAINED = Choice(BASELINE, BASELINE)
GUESSED_BAND = "The band from p10 to p90 is a guess: no model has been trained on enough days of quotes to test it."


@dataclass(frozen=True)
class Model(Fitted, Saveable):
    """`Model()` gives the baseline."""

    task = "fares"
    method_type = Method

    choice: Choice = UNTRAINED
    methods: dict[str, Method] = field(default_factory=dict)
    bands: dict[str, Bands] = field(default_factory=dict)
    fallback: str = BASELINE
    """Answers what another method does not cover."""

    def warnings(self, name: str) -> list[str]:
        """For an answer by this method."""
        is_guessed = name not in self.bands or not self.bands[name].is_fitted
        return self.choice.warnings(name) + [GUESSED_BAND] * is_guessed

    def forecast(self, cases: Cases, name: str | None = None) -> Prices:
        """A row of p10, p50 and p90 for each case."""
        method = self.method(name)
        bands = self.bands.get(method.name) or Bands()
        if not method.scope or (covered := method.covers(cases)).all():
            return bands.forecast(method, cases)
        prices = np.empty((len(cases), 3))
        prices[covered] = bands.forecast(method, cases[covered])
        prices[~covered] = self.forecast(cases[~covered], self.fallback)
        return prices
