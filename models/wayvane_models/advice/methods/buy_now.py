"""`buy-now`, the baseline: never wait."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.advice.episodes import Waits
from wayvane_models.advice.method import Method, Outlook
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Prices


@dataclass(frozen=True)
class BuyNow(Method):
    name = "buy-now"
    is_baseline, needs_training = True, False

    @classmethod
    def fit(cls, waits: Waits, seed: int) -> Self:
        return cls()

    def outlooks(self, cases: Cases) -> Prices:
        return np.full((len(cases), len(Outlook._fields)), np.nan)
