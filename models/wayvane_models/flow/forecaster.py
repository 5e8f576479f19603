"""Every method's forecast of one series. Backtests and requests both come through here."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from wayvane_models.flow.calibration import Calibration, Distribution
from wayvane_models.flow.data.breaks import without_breaks
from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import Floats, Steps
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.method import BASELINE, BLEND, UNTESTED, Method, NotCovered
from wayvane_models.flow.methods.gaussian_process import Posterior
from wayvane_models.flow.model import FrequencyModel

MAX_SPREAD = 2.0
DISAGREEMENT = 0.7
"""The share of a forecast's distance from the Gaussian process's that counts as uncertainty."""
MIN_TO_BLEND = 24
"""With fewer observations, the methods that the Gaussian process is blended with only add noise."""


class Forecaster:
    def __init__(self, series: Series, horizon: int, model: FrequencyModel) -> None:
        self.series, self.horizon, self.model = series, horizon, model
        self.unbroken = without_breaks(series)
        self.can_blend = len(series.known()) >= MIN_TO_BLEND
        self._found: dict[str, Floats | NotCovered] = {}

    def member(self, name: str) -> Floats:
        """One method's forecast. Raises `NotCovered` with the reason if it has none."""
        if name not in self._found:
            try:
                if name not in self.model.methods and Method.named(name).needs_training:
                    raise NotCovered(f"it has not been trained on {self.series.frequency.name} hubs")
                self._found[name] = _checked(self.model.method(name).forecast(self))
            except NotCovered as refusal:
                self._found[name] = refusal
        found = self._found[name]
        if isinstance(found, NotCovered):
            raise found
        return found

    def weights(self, name: str) -> dict[str, float]:
        """The methods that answer when this one is served."""
        return self.covering(self.model.method(BLEND).weights if name == BLEND else {name: 1.0})

    def covering(self, weights: dict[str, float]) -> dict[str, float]:
        """The weights of the methods that cover this series, which share those of the others."""
        if len(weights) > 1 and not self.can_blend:
            return {UNTESTED: 1.0}
        kept = {}
        for name, weight in weights.items():
            with suppress(NotCovered):
                self.member(name)
                kept[name] = weight
        return {name: weight / sum(kept.values()) for name, weight in kept.items()} or {UNTESTED: 1.0}

    def blend(self, weights: dict[str, float]) -> Floats:
        weights = self.covering(weights)
        blended = np.average([self.member(name) for name in weights], axis=0, weights=list(weights.values()))
        if len(weights) == 1 or BASELINE in weights:
            return blended
        # The backtest supports the weights up to its own horizon. Beyond it, they give way to the yearly pattern.
        trust = (self.series.frequency.horizon / np.arange(1, self.horizon + 1)).clip(max=1)
        return trust * blended + (1 - trust) * self.member(UNTESTED)

    def distribution(self, passengers: Floats, calibration: Calibration) -> Distribution:
        """The Gaussian process tells how uncertain each step is; a forecast far from its own is the more so."""
        expected, offset = self.posterior.passengers, self.posterior.log_offset
        spread = np.hypot(self.posterior.spread, DISAGREEMENT * np.log((passengers + offset) / (expected + offset)))
        return Distribution(passengers, spread.clip(1e-6, MAX_SPREAD), offset, self._kinds, calibration)

    @cached_property
    def posterior(self) -> Posterior:
        return self.model.method(UNTESTED).posterior(self.unbroken, self.horizon)

    @cached_property
    def calendar(self) -> StepCalendar:
        return StepCalendar(self.series, self.series.ahead(self.horizon))

    @cached_property
    def _kinds(self) -> Steps:
        far = np.arange(self.horizon) >= self.series.frequency.horizon / 4
        return 2 * far + self.calendar.around_holidays()


def _checked(passengers: Floats) -> Floats:
    if not np.isfinite(passengers).all():
        raise NotCovered("too many recent steps are unknown")
    return passengers.clip(0)
