"""What a way of estimating a matrix provides."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

from wayvane_models.cards.arrays import Floats
from wayvane_models.cards.data.history import History
from wayvane_models.core import method


class Method(method.Method):
    needs_training = False
    meets_both_sides: ClassVar[bool] = True
    """Whether its pattern is balanced to `issued` and `spent`, or scaled to one of them."""

    @classmethod
    def fit(cls, history: History) -> Self:
        return cls()

    @abstractmethod
    def pattern(self, past: History, period: int, given: Floats) -> Floats:
        """The period's matrix over the cities of `past.matrices()`. `given` holds its totals, NaN where unknown."""

    def diagnostics(self, past: History, period: int, given: Floats) -> dict[str, Any] | None:
        """What the method has to say about finding that pattern."""
        return None
