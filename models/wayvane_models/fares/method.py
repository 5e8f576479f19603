"""What a way of forecasting fares provides."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.core import method
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Floats, Prices

BASELINE = "unchanged"
DAILY_BAND = np.array([-0.06, 0, 0.08])
"""A first guess at a day's moves, which grow as a random walk's."""


class RawQuantiles(NamedTuple):
    moves: Floats
    """For each case, a low, middle and high log ratio to its starting price. The band is calibrated later."""
    levels: Prices | None = None
    """For each case, the prices that its forecasts are rounded to."""

    @classmethod
    def around(cls, cases: Cases, middle: NDArray[np.floating]) -> Self:
        """For a method that gives only a middle."""
        return cls((middle[:, None] + np.sqrt(cases.ahead)[:, None] * DAILY_BAND).astype(np.float32))


class Method(method.Method):
    scope: ClassVar[str] = ""
    """What `covers` accepts, in words, if not every fare."""

    @staticmethod
    def covers(cases: Cases) -> NDArray[np.bool_]:
        return np.ones(len(cases), bool)

    @classmethod
    @abstractmethod
    def fit(cls, cases: Cases, seed: int) -> Self: ...

    @abstractmethod
    def predict(self, cases: Cases) -> RawQuantiles: ...

    def members(self) -> dict[str, Self]:
        """Its parts that can forecast alone, which a report shows beside it."""
        return {}
