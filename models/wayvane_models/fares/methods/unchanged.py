"""`unchanged`, the baseline: the price stays as it is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.method import Method, RawQuantiles


@dataclass(frozen=True)
class Unchanged(Method):
    name = "unchanged"
    is_baseline, needs_training = True, False

    @classmethod
    def fit(cls, cases: Cases, seed: int) -> Self:
        return cls()

    def predict(self, cases: Cases) -> RawQuantiles:
        return RawQuantiles.around(cases, np.zeros(len(cases)))
