"""Every method's forecast of one series. Backtests and requests both come through here."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from wayvane_models.flow.calibration import Calibration, Distribution
from wayvane_models.flow.data.breaks import without_breaks
from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import Floats, NotCovered, Steps
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.methods import statistical
from wayvane_models.flow.methods.chronos import chronos
from wayvane_models.flow.methods.gaussian_process import Posterior, posterior
from wayvane_models.flow.methods.gm11 import Grey
from wayvane_models.flow.methods.grey_bp import grey_bp_curve
from wayvane_models.flow.methods.seasonal_naive import seasonal_naive
from wayvane_models.flow.methods.xgboost import boosted
from wayvane_models.flow.model import BASELINE, UNTRAINED, FrequencyModel
from wayvane_models.flow.seasons import borrowed

GREY_CURVES: dict[str, Callable[[Grey, int], Floats]] = {"gm11": Grey.curve, "grey-bp": grey_bp_curve}
MEMBERS = (BASELINE, UNTRAINED, "xgboost", *statistical.NAMES, *GREY_CURVES, "chronos")
WIDEST_SPREAD = 2.0
MIN_TO_BLEND = 24
"""With fewer observations, the methods that the Gaussian process is blended with only add noise."""


class Forecaster:
    def __init__(self, series: Series, horizon: int, plan: FrequencyModel) -> None:
        self.series, self.horizon, self.plan = series, horizon, plan
        self.unbroken = without_breaks(series)
        self.can_blend = len(series.known()) >= MIN_TO_BLEND
        self._found: dict[str, Floats | NotCovered] = {}

    def member(self, name: str) -> Floats:
        """One method's forecast. Raises `NotCovered` with the reason if it has none."""
        if name not in self._found:
            try:
                self._found[name] = _checked(self._method(name)(self.unbroken, self.horizon))
            except NotCovered as refusal:
                self._found[name] = refusal
        found = self._found[name]
        if isinstance(found, NotCovered):
            raise found
        return found

    def covering(self, weights: dict[str, float]) -> dict[str, float]:
        """The weights of the methods that cover this series, which share those of the others."""
        if len(weights) > 1 and not self.can_blend:
            return {UNTRAINED: 1.0}
        kept = {}
        for name, weight in weights.items():
            with suppress(NotCovered):
                self.member(name)
                kept[name] = weight
        return {name: weight / sum(kept.values()) for name, weight in kept.items()} or {UNTRAINED: 1.0}

    def blend(self, weights: dict[str, float]) -> Floats:
        weights = self.covering(weights)
        blended = np.average([self.member(name) for name in weights], axis=0, weights=list(weights.values()))
        if len(weights) == 1 or BASELINE in weights:
            return blended
        # The backtest vouches for the weights up to its own horizon. Beyond it, they give way to the yearly pattern.
        trust = (self.series.frequency.horizon / np.arange(1, self.horizon + 1)).clip(max=1)
        return trust * blended + (1 - trust) * self.member(UNTRAINED)

    def distribution(self, passengers: Floats, calibration: Calibration) -> Distribution:
        """The Gaussian process tells how uncertain each step is; a forecast that strays from it is the more so."""
        expected, log_offset = self._posterior.passengers, self._posterior.log_offset
        spread = np.hypot(self._posterior.spread, 0.7 * np.log((passengers + log_offset) / (expected + log_offset)))
        return Distribution(passengers, spread.clip(1e-6, WIDEST_SPREAD), log_offset, self._kinds, calibration)

    @cached_property
    def step_calendar(self) -> StepCalendar:
        return StepCalendar(self.series, self.series.ahead(self.horizon))

    @cached_property
    def _kinds(self) -> Steps:
        far = np.arange(self.horizon) >= self.series.frequency.horizon / 4
        return 2 * far + self.step_calendar.around_holidays()

    @cached_property
    def _posterior(self) -> Posterior:
        known, ahead = np.split(borrowed(self.plan.shapes, self.unbroken, self.horizon), [len(self.series)])
        found = posterior(replace(self.unbroken, values=self.unbroken.values / known), self.horizon)
        return replace(found, passengers=found.passengers * ahead)

    def _method(self, name: str) -> Callable[[Series, int], Floats]:
        """The baseline and the grey models read the series as it is; the others, without its breaks."""
        if name == BASELINE:
            return lambda _, horizon: seasonal_naive(self.series, horizon)
        if name == UNTRAINED:
            return lambda *_: self._posterior.passengers
        if name in statistical.NAMES:
            return partial(statistical.statistical, name)
        if name in GREY_CURVES:
            return lambda _, horizon: GREY_CURVES[name](Grey.fit(self.series), horizon)[-horizon:]
        if name == "xgboost" and self.plan.booster:
            return partial(boosted, self.plan.booster)
        if name == "chronos" and self.plan.chronos:
            return partial(chronos, self.plan.chronos)
        raise NotCovered(f"it has not been trained on {self.series.frequency.name} hubs")


def _checked(passengers: Floats) -> Floats:
    if not np.isfinite(passengers).all():
        raise NotCovered("too many recent steps are unknown")
    return passengers.clip(0)
