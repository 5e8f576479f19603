"""Every method's forecast of one series. Backtests and requests both come through here."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

import numpy as np

from wayvane_models.flow.calibration import Calibration, Distribution
from wayvane_models.flow.data.breaks import without_breaks
from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import Floats, Steps
from wayvane_models.flow.data.oddities import screened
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
    """`horizon` counts all steps, the closed ones too. Their forecasts mean nothing."""

    def __init__(self, series: Series, horizon: int, model: FrequencyModel, now: datetime | None = None) -> None:
        self.screening = screened(series.with_inputs(model.inputs), now)
        self.series, self.horizon, self.model = self.screening.series, horizon, model
        self.with_inputs = without_breaks(self.series)
        self.is_open = series.is_open(series.ahead(horizon))
        self.can_blend = len(series.known()) >= MIN_TO_BLEND
        self._found: dict[str, Floats | NotCovered] = {}

    @cached_property
    def unbroken(self) -> Series:
        """Without its breaks, and without the effects of its inputs, which `member` puts back."""
        if not self.series.inputs:
            return self.with_inputs
        values = self.moved(self.with_inputs.values, -self.posterior.effects[: len(self.series)])
        return replace(self.with_inputs, values=values, inputs={})

    def moved(self, passengers: Floats, effects: Floats) -> Floats:
        offset = self.posterior.log_offset
        return np.where(effects == 0, passengers, ((passengers + offset) * np.exp(effects) - offset).clip(0))

    def member(self, name: str) -> Floats:
        """One method's forecast. Raises `NotCovered` with the reason if it has none."""
        if name not in self._found:
            try:
                if name not in self.model.methods and Method.named(name).needs_training:
                    raise NotCovered(f"it has not been trained on {self.series.frequency.name} hubs")
                passengers = _checked(np.where(self.is_open, (method := self.model.method(name)).forecast(self), 0))
                if self.series.inputs and method.reads_unbroken:
                    passengers = self.moved(passengers, self.posterior.effects[len(self.series) :])
                self._found[name] = passengers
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
        return blended if len(weights) == 1 or BASELINE in weights else self.giving_way(blended)

    def giving_way(self, passengers: Floats) -> Floats:
        """The backtest supports a forecast up to its own horizon. Beyond it, the Gaussian process takes over."""
        trust = (self.series.frequency.horizon / self.is_open.cumsum().clip(1)).clip(max=1)
        return trust * passengers + (1 - trust) * self.member(UNTESTED)

    def distribution(self, passengers: Floats, calibration: Calibration) -> Distribution:
        """The Gaussian process tells how uncertain each step is; a forecast far from its own is the more so."""
        expected, offset = self.posterior.passengers, self.posterior.log_offset
        spread = np.hypot(self.posterior.spread, DISAGREEMENT * np.log((passengers + offset) / (expected + offset)))
        return Distribution(
            passengers, spread.clip(1e-6, MAX_SPREAD), offset, self._kinds, calibration, self.posterior.factor
        )

    @cached_property
    def posterior(self) -> Posterior:
        return self.model.method(UNTESTED).posterior(self.with_inputs, self.horizon)

    @cached_property
    def calendar(self) -> StepCalendar:
        return StepCalendar(self.series, self.series.ahead(self.horizon))

    @cached_property
    def _kinds(self) -> Steps:
        far = self.is_open.cumsum() - 1 >= self.series.frequency.horizon / 4
        return 2 * far + self.calendar.around_holidays()


def _checked(passengers: Floats) -> Floats:
    if not np.isfinite(passengers).all():
        raise NotCovered("too many recent steps are unknown")
    return passengers.clip(0)
