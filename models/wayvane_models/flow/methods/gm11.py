"""`gm11`: the grey model GM(1,1), as in Li, Yao, Li, Huang and Shao's forecast for the Hongqiao hub."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.flow.data.arrays import ratio
from wayvane_models.flow.data.frequency import Floats, NotCovered
from wayvane_models.flow.data.series import Series

NEWEST = 24
"""The model is one exponential curve, meant for a few points: it is fitted to the newest."""
MIN_POINTS = 4


@dataclass(frozen=True)
class Grey:
    """The least-squares solution of `x(k) + a·z(k) = b`, where `z` is the mean of neighbouring accumulated sums."""

    values: Floats
    a: float
    b: float

    @classmethod
    def fit(cls, series: Series) -> Self:
        values = series.tail(NEWEST).filled()
        if len(values) < MIN_POINTS or not values.any():
            raise NotCovered(f"it needs {MIN_POINTS} recent observations that are not all zero")
        sums = np.cumsum(values) / values.mean()
        terms = np.column_stack([-(sums[1:] + sums[:-1]) / 2, np.ones(len(sums) - 1)])
        a, b = np.linalg.lstsq(terms, np.diff(sums))[0]
        return cls(values, float(a), float(b * values.mean()))

    def curve(self, horizon: int) -> Floats:
        """The fitted values, then the forecast: the differences of the exponential solution."""
        steps = np.arange(len(self.values) + horizon - 1)
        first_difference = (self.b - self.a * self.values[0]) * (-np.expm1(-self.a) / self.a if self.a else 1)
        return np.concatenate([self.values[:1], first_difference * np.exp((-self.a * steps).clip(max=20))])

    def smoothness_ratios(self) -> Floats:
        """Each value after the third over the sum of those before it. A class ratio is one more than this."""
        return ratio(self.values[3:], np.cumsum(self.values)[2:-1])

    def is_smooth(self) -> bool:
        """The paper's checks: smoothness ratios under 0.5, and class ratios between 1 and 1.5."""
        ratios = self.smoothness_ratios()
        return bool(((ratios > 0) & (ratios < 0.5)).all())


def relative_error(estimates: Floats, actual: Floats) -> float | None:
    """The paper's measure: the mean of the absolute errors over the values, of which zeros are left out."""
    counted = actual > 0
    return float(np.mean(np.abs(estimates - actual)[counted] / actual[counted])) if counted.any() else None
