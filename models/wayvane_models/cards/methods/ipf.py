"""`ipf`, the baseline: iterative proportional fitting of the latest matrix to the period's totals."""

from dataclasses import dataclass

from wayvane_models.cards.arrays import Floats
from wayvane_models.cards.data.history import History
from wayvane_models.cards.method import Method


@dataclass(frozen=True)
class Ipf(Method):
    name = "ipf"
    is_baseline = True

    def pattern(self, past: History, period: int, given: Floats) -> Floats:
        return past.matrices().latest
