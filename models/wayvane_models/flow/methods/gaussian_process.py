"""`gaussian-process`: level, trend, seasons and holidays in one model of log traffic, which needs no training."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from wayvane_models.flow.data.arrays import as_rows, at, ratio, row_means, row_medians, standardised
from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import DAILY, HOURLY, MONTHLY, WEEKLY, Floats, Steps
from wayvane_models.flow.data.profile import usual_traffic
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.method import Method
from wayvane_models.flow.methods._kernels import INPUT_SIZES, covariance, of_inputs
from wayvane_models.flow.methods._seasons import Shapes, borrowed, shapes_of
from wayvane_models.training import Options

if TYPE_CHECKING:
    from wayvane_models.flow.forecaster import Forecaster

CONTEXT = {HOURLY: 6 * 168, DAILY: 3 * 365 + 35, WEEKLY: 6 * 52, MONTHLY: 15 * 12}
MIN_CONTEXT, MAX_CONTEXT = 30, 1200
SHORT_CONTEXT, INPUT_CONTEXT = 96, 500
"""Of short steps, the newest that are read, and the older ones from which inputs are learnt."""
SHARP = np.log(1.8)
ADAPTATION = {HOURLY: 0.01, DAILY: 0.15, WEEKLY: 0.1, MONTHLY: 0.08}
"""How quickly the usual size of an innovation follows the newest ones."""
MAX_INNOVATION = 3.0
"""In usual innovations. Larger ones are clipped, so a storm is ignored and a lasting shift is not."""


@dataclass(frozen=True)
class Posterior:
    passengers: Floats
    spread: Floats
    """The typical error of each step, in log(passengers + log_offset)."""
    log_offset: float
    factor: Floats
    """The Cholesky factor of the errors' covariance, in no particular unit."""
    effects: Floats
    """Of the inputs on each step, known and ahead, in that logarithm."""

    def head(self, horizon: int) -> "Posterior":
        effects = self.effects[: len(self.effects) - len(self.spread) + horizon]
        return Posterior(
            self.passengers[:horizon], self.spread[:horizon], self.log_offset, self.factor[:horizon, :horizon], effects
        )


@dataclass(frozen=True)
class GaussianProcess(Method):
    name = "gaussian-process"
    always_tried, reads_unbroken = True, False

    shapes: Shapes = field(default_factory=dict)

    @classmethod
    def fit(cls, hubs: Sequence[Series], options: Options) -> Self:
        return cls(shapes_of(hubs))

    def forecast(self, hub: "Forecaster") -> Floats:
        return hub.posterior.passengers

    def posterior(self, series: Series, horizon: int) -> Posterior:
        known, ahead = np.split(borrowed(self.shapes, series, horizon), [len(series)])
        found = _posterior(replace(series, values=series.values / known), horizon)
        return replace(found, passengers=found.passengers * ahead)


def _posterior(series: Series, horizon: int) -> Posterior:
    per_day = series.frequency.per_day
    if per_day <= 1 or series.frequency.is_short:
        return _regress(series, horizon)
    found = _regress(series, horizon + -(series.first_slot + len(series) + horizon) % per_day)  # to the end of a day
    return replace(found, passengers=_with_daily_totals(series, found.passengers)).head(horizon)


def _regress(whole: Series, horizon: int) -> Posterior:
    from scipy.linalg import cholesky, solve_triangular

    frequency, log_offset = whole.frequency, whole.log_offset()
    series, steps, mean = _context(whole, horizon, log_offset)
    every, count = np.concatenate([steps, series.ahead(horizon)]), len(steps)
    logs, kernel = np.log(series.values[steps] + log_offset) - mean[:count], covariance(series, every)
    inputs = standardised(series.inputs_at(every), count)
    if has_inputs := bool(np.nan_to_num(inputs).any()):
        kernel += (by_inputs := of_inputs(inputs))
        kernel[np.diag_indices(count)] += np.isnan(inputs[:count]).sum(axis=1) * INPUT_SIZES["linear"] ** 2
    factor = cholesky(kernel.T, overwrite_a=True, check_finite=False).T  # it maps innovations to observations
    raw = solve_triangular(factor[:count, :count], logs, lower=True, check_finite=False)
    innovations = _clipped_innovations(
        factor, logs, raw, _largest(series, steps, log_offset), ADAPTATION[frequency.like]
    )
    passengers = np.exp(mean[count:] + factor[count:, :count] @ innovations) - log_offset
    spread = np.linalg.norm(factor[count:, count:], axis=1) * _volatility(series, steps, raw, horizon)
    effects = np.zeros(len(whole) + horizon)
    if has_inputs:
        weights = solve_triangular(factor[:count, :count].T, innovations, check_finite=False)
        effect = by_inputs[:, :count] @ weights
        effects[every + len(whole) - len(series)] = effect - effect[:count].mean()
        spread = np.hypot(spread, effect[:count].std() * np.sqrt(np.isnan(inputs[count:]).mean(axis=1)))
    return Posterior(passengers.clip(0), spread, log_offset, factor[count:, count:].copy(), effects)


def _context(series: Series, horizon: int, log_offset: float) -> tuple[Series, Steps, Floats]:
    """The part of the series that is read, its steps that are, and the prior mean of those and of the steps ahead."""
    frequency = series.frequency
    if not frequency.is_short:
        series = series.tail(min(max(frequency.steps_for(CONTEXT[frequency.like]), MIN_CONTEXT), MAX_CONTEXT))
        steps = np.flatnonzero(~np.isnan(series.values))
        centre = np.log(series.values[steps[-frequency.season :]] + log_offset).mean()
        return series, steps, np.full(len(steps) + horizon, centre)
    usual, steps = usual_traffic(series, horizon), np.flatnonzero(~np.isnan(series.values))
    steps = with_usual if len(with_usual := steps[~np.isnan(usual[steps])]) else steps
    older = steps[:-SHORT_CONTEXT] if series.inputs else steps[:0]
    steps = np.concatenate([older[:: len(older) // INPUT_CONTEXT + 1], steps[-SHORT_CONTEXT:]])
    mean = usual[np.concatenate([steps, series.ahead(horizon)])]
    return series, steps, np.log(np.nan_to_num(mean, nan=series.values[steps].mean()) + log_offset)


def _largest(series: Series, steps: Steps, log_offset: float) -> Floats:
    """The innovation that each step may have. A holiday may well be odd, and a peak that recurs is signal."""
    frequency, logs = series.frequency, np.log(series.values + log_offset)
    largest = np.full(len(steps), MAX_INNOVATION)
    if frequency is DAILY:
        largest[StepCalendar(series, steps).around_holidays()] *= 2
    peak = np.abs(logs[steps] - row_means(at(logs, steps[:, None] + np.array([-1, 1]))))
    for cycle in {frequency.per_day, frequency.season} - {0, 1}:
        alike = row_medians(at(logs, steps[:, None] + cycle * np.array([-2, -1, 1, 2])))
        largest[(peak > SHARP) & (np.abs(logs[steps] - alike) < peak / 4)] = np.inf
    return largest


def _clipped_innovations(factor: Floats, logs: Floats, raw: Floats, largest: Floats, adaptation: float) -> Floats:
    innovations = np.zeros(len(logs))
    usual = float(np.abs(raw[: round(4 / adaptation)]).mean())
    steps = zip(logs.tolist(), factor.diagonal().tolist(), largest.tolist(), strict=False)
    for step, (value, deviation, times_usual) in enumerate(steps):
        limit = times_usual * max(usual, 0.2)
        innovation = min(max((value - float(factor[step, :step] @ innovations[:step])) / deviation, -limit), limit)
        innovations[step] = innovation
        usual += adaptation * (abs(innovation) - usual)
    return innovations


def _volatility(series: Series, steps: Steps, innovations: Floats, horizon: int) -> Floats:
    """How large this hub's innovations have been lately, at the time of day of each step ahead."""
    sizes = np.abs(innovations).clip(max=6 * np.abs(innovations).mean())
    frequency = series.frequency
    weights = np.exp((steps - steps[-1]) / max(frequency.steps_for(CONTEXT[frequency.like] / 8), 4)) * (steps > 0)
    overall = (weights @ sizes + 2 * 1.5) / (weights.sum() + 2)  # a short series leans on a wide guess
    slots = frequency.per_day or 1
    doubt = 1 + 0.3 * min(frequency.season / len(series.known()), 1)  # few innovations tell little of their size
    by_slot = np.bincount(steps % slots, weights * sizes, slots) + 2 * overall
    return doubt * (by_slot / (np.bincount(steps % slots, weights, slots) + 2))[series.ahead(horizon) % slots]


def _with_daily_totals(series: Series, ahead: Floats) -> Floats:
    """Scale each whole day toward a forecast of daily totals, which sees years of holidays where hours see weeks."""
    per_day, steps = series.frequency.per_day, np.arange(len(series) + len(ahead))
    rest_of_day = -(series.first_slot + len(series)) % per_day
    path = np.concatenate([series.values, ahead])
    path[np.isnan(path) & ~series.is_open(steps)] = 0
    path[len(series) :] *= series.is_open(steps[len(series) :])
    totals, by_hours = np.split(
        as_rows(path, per_day, series.first_slot).sum(axis=1), [-(-(series.first_slot + len(series)) // per_day)]
    )
    totals[~as_rows(series.is_open(steps).astype(float), per_day, series.first_slot)[: len(totals)].any(axis=1)] = (
        np.nan
    )
    if not len(by_hours) or np.isfinite(totals[-28:]).sum() < 20:
        return ahead
    days = Series(DAILY, series.start.astype("M8[D]").astype("M8[us]"), totals, series.calendars, inputs=series.inputs)
    by_days = _regress(days, len(by_hours)).passengers
    trust = min(0.25 + np.isfinite(totals).sum() / 1500, 0.75)  # the totals' advantage comes with past years
    scale = np.nan_to_num(ratio(by_days, by_hours), nan=1).clip(0.2, 5) ** trust
    return ahead * np.concatenate([np.ones(rest_of_day), scale.repeat(per_day)])
