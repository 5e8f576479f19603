"""`carry-forward`: the latest matrix's shares, times what each city has issued."""

from dataclasses import dataclass

from wayvane_models.cards.arrays import Floats
from wayvane_models.cards.data.history import History
from wayvane_models.cards.method import Method


@dataclass(frozen=True)
class CarryForward(Method):
    name = "carry-forward"
    always_tried = True
    meets_both_sides = False

    def pattern(self, past: History, period: int, given: Floats) -> Floats:
        return past.matrices().latest
