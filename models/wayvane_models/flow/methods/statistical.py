"""The models of statsforecast, fitted to the one series at hand."""

import warnings
from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from wayvane_models.flow.data.frequency import DAILY, HOURLY, MONTHLY, WEEKLY, Floats, Frequency
from wayvane_models.flow.method import Method, NotCovered
from wayvane_models.training import Options

if TYPE_CHECKING:
    from wayvane_models.flow.forecaster import Forecaster

CONTEXT = {HOURLY: 6 * 168, DAILY: 26 * 7, WEEKLY: 5 * 52, MONTHLY: 12 * 12}
MIN_POINTS = 8
MAX_SEASON = 12
"""ETS and ARIMA cannot learn longer cycles themselves, so MSTL takes those out first."""


@dataclass(frozen=True)
class Statistical(Method):
    min_points: ClassVar[int] = MIN_POINTS

    def forecast(self, hub: "Forecaster") -> Floats:
        from statsforecast import models

        frequency = hub.series.frequency
        values = hub.unbroken.tail(max(frequency.steps_for(CONTEXT[frequency.like]), 3 * MIN_POINTS)).filled()
        if frequency.is_short:
            raise NotCovered("it would take too long over steps of under an hour")
        if len(values) < self.min_points:
            raise NotCovered(f"it needs {self.min_points} observations")
        cycles = [cycle for cycle in sorted({frequency.per_day, frequency.season}) if 1 < cycle < len(values) / 2]
        model, unit = self.model(models, cycles, max(cycles, default=1)), values.mean() or 1.0
        try:
            with warnings.catch_warnings(action="ignore"):
                return model.forecast(values / unit, hub.horizon)["mean"] * unit
        except Exception as error:  # statsforecast raises plain exceptions when no model fits
            raise NotCovered(f"it could not be fitted ({error})") from error

    @abstractmethod
    def model(self, models: Any, cycles: list[int], season: int) -> Any:
        """One of statsforecast's `models`, given the cycles that the series has completed twice, and the longest."""


class Ses(Statistical):
    name, min_points = "ses", 2

    def model(self, models: Any, cycles: list[int], season: int) -> Any:
        return models.SimpleExponentialSmoothingOptimized()


class Theta(Statistical):
    name = "theta"

    @classmethod
    def is_tried(cls, frequency: Frequency, options: Options) -> bool:
        """It knows of no holidays, so it is tried unasked only where a step is longer than a day."""
        return not frequency.per_day or super().is_tried(frequency, options)

    def model(self, models: Any, cycles: list[int], season: int) -> Any:
        return models.AutoTheta(season)


class Ets(Statistical):
    name = "ets"

    def model(self, models: Any, cycles: list[int], season: int) -> Any:
        return models.AutoETS(season) if season <= MAX_SEASON else models.MSTL(cycles)


class Arima(Statistical):
    name = "arima"

    def model(self, models: Any, cycles: list[int], season: int) -> Any:
        arima = partial(models.AutoARIMA, approximation=True, nmodels=20)
        return arima(season_length=season) if season <= MAX_SEASON else models.MSTL(cycles, arima())


class Mstl(Statistical):
    name = "mstl"

    def model(self, models: Any, cycles: list[int], season: int) -> Any:
        if not cycles:
            raise NotCovered("it needs more than two seasons of observations")
        return models.MSTL(cycles)
