"""`gm11`: the grey model GM(1,1), as in Li, Yao, Li, Huang and Shao's forecast for the Hongqiao hub."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wayvane_models.flow.data.arrays import ratio
from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.method import Method, NotCovered

if TYPE_CHECKING:
    from wayvane_models.flow.forecaster import Forecaster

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


@dataclass(frozen=True)
class Gm11(Method):
    """It reads the series as it is, breaks and all."""

    name = "gm11"
    reads_unbroken = False

    def curve(self, grey: Grey, horizon: int) -> Floats:
        """The fitted values, then the forecast."""
        return grey.curve(horizon)

    def forecast(self, hub: "Forecaster") -> Floats:
        return self.curve(Grey.fit(hub.series), hub.horizon)[-hub.horizon :]

    def diagnostics(self, series: Series) -> tuple[dict[str, Any], list[str]]:
        grey = Grey.fit(series)
        ratios = [None if np.isnan(ratio) else round(ratio, 4) for ratio in grey.smoothness_ratios().tolist()]
        figures = {
            "a": grey.a,
            "b": grey.b,
            "points": len(grey.values),
            "smoothness_ratios": ratios,
            "class_ratios": [None if ratio is None else round(1 + ratio, 4) for ratio in ratios],
            "checks_passed": grey.is_smooth(),
            "in_sample_error": relative_error(self.curve(grey, 0), grey.values),
        }
        rough = "The series fails GM(1,1)'s smoothness checks, so a grey model does not suit it."
        return figures, [] if grey.is_smooth() else [rough]


def relative_error(estimates: Floats, actual: Floats) -> float | None:
    """The paper's measure: the mean of the absolute errors over the values, of which zeros are left out."""
    counted = actual > 0
    return float(np.mean(np.abs(estimates - actual)[counted] / actual[counted])) if counted.any() else None
