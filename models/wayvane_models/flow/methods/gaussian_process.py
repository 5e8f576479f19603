"""`gaussian-process`: level, trend, seasons and holidays in one model of log traffic, which needs no training."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from wayvane_models.flow.data.arrays import as_rows, ratio
from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import DAILY, HOURLY, MONTHLY, WEEKLY, Floats, Steps
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.method import Method
from wayvane_models.flow.methods._kernels import covariance
from wayvane_models.flow.methods._seasons import Shapes, borrowed, shapes_of
from wayvane_models.training import Options

if TYPE_CHECKING:
    from wayvane_models.flow.forecaster import Forecaster

CONTEXT = {HOURLY: 6 * 168, DAILY: 3 * 365 + 35, WEEKLY: 6 * 52, MONTHLY: 15 * 12}
ADAPTATION = {HOURLY: 0.01, DAILY: 0.15, WEEKLY: 0.1, MONTHLY: 0.08}
"""How quickly the usual size of an innovation follows the newest ones."""
MAX_INNOVATION = 3.0
"""In usual innovations. Larger ones are clipped, so a storm is ignored and a lasting shift is not."""


@dataclass(frozen=True)
class Posterior:
    passengers: Floats
    spread: Floats
    """The typical error of each step, in log(passengers + cushion)."""
    log_offset: float


@dataclass(frozen=True)
class GaussianProcess(Method):
    name = "gaussian-process"
    always_tried = True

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
    if series.frequency is not HOURLY:
        return _regress(series, horizon)
    hours = _regress(series, horizon + -(series.first_hour + len(series) + horizon) % 24)  # to the end of a day
    return Posterior(_with_daily_totals(series, hours.passengers)[:horizon], hours.spread[:horizon], hours.log_offset)


def _regress(series: Series, horizon: int) -> Posterior:
    from scipy.linalg import cholesky, solve_triangular

    series = series.tail(CONTEXT[series.frequency])
    steps, log_offset = np.flatnonzero(~np.isnan(series.values)), series.log_offset()
    logs, count = np.log(series.values[steps] + log_offset), len(steps)
    centre = logs[-series.frequency.season :].mean()
    # Cholesky factor: maps innovations to observations.
    kernel = covariance(series, np.concatenate([steps, series.ahead(horizon)]))
    factor = cholesky(kernel.T, overwrite_a=True, check_finite=False).T
    raw = solve_triangular(factor[:count, :count], logs - centre, lower=True, check_finite=False)
    # A day around a holiday may well be far from the others, and next year's is learnt from it.
    on_holiday = StepCalendar(series, steps).around_holidays() & (series.frequency is DAILY)
    largest = np.where(on_holiday, 2 * MAX_INNOVATION, MAX_INNOVATION)
    innovations = _clipped_innovations(factor, logs - centre, raw, largest, ADAPTATION[series.frequency])
    passengers = np.exp(centre + factor[count:, :count] @ innovations) - log_offset
    spread = np.linalg.norm(factor[count:, count:], axis=1) * _volatility(series, steps, raw, horizon)
    return Posterior(passengers.clip(0), spread, log_offset)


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
    weights = np.exp((steps - steps[-1]) / (CONTEXT[series.frequency] / 8)) * (steps > 0)
    overall = (weights @ sizes + 2 * 1.5) / (weights.sum() + 2)  # a short series leans on a wide guess
    slots = series.frequency.per_day or 1
    doubt = 1 + 0.3 * min(series.frequency.season / len(steps), 1)  # few innovations tell little of their size
    by_slot = np.bincount(steps % slots, weights * sizes, slots) + 2 * overall
    return doubt * (by_slot / (np.bincount(steps % slots, weights, slots) + 2))[series.ahead(horizon) % slots]


def _with_daily_totals(series: Series, ahead: Floats) -> Floats:
    """Scale each whole day toward a forecast of daily totals, which sees years of holidays where hours see weeks."""
    rest_of_day = -(series.first_hour + len(series)) % 24
    totals = as_rows(np.concatenate([series.values, ahead[:rest_of_day]]), 24, series.first_hour).sum(axis=1)
    if len(ahead) == rest_of_day or np.isfinite(totals[-28:]).sum() < 21:
        return ahead
    days = Series(DAILY, series.start.astype("M8[D]").astype("M8[us]"), totals, series.calendars)
    by_hours = as_rows(ahead[rest_of_day:], 24, 0).sum(axis=1)
    by_days = _regress(days, len(by_hours)).passengers
    trust = min(0.25 + np.isfinite(totals).sum() / 1500, 0.75)  # the totals' advantage comes with past years
    scale = np.nan_to_num(ratio(by_days, by_hours), nan=1).clip(0.2, 5) ** trust
    return ahead * np.concatenate([np.ones(rest_of_day), scale.repeat(24)])
