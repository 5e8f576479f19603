"""`gaussian-process`: level, trend, seasons and holidays in one model of log traffic, which needs no training."""

from dataclasses import dataclass

import numpy as np

from wayvane_models.flow.almanac import Almanac
from wayvane_models.flow.arrays import folded, ratio
from wayvane_models.flow.frequency import DAILY, HOURLY, MONTHLY, WEEKLY, Floats, Steps
from wayvane_models.flow.kernels import covariance
from wayvane_models.flow.series import Series

CONTEXT = {HOURLY: 6 * 168, DAILY: 3 * 365 + 35, WEEKLY: 6 * 52, MONTHLY: 15 * 12}
ADAPTATION = {HOURLY: 0.01, DAILY: 0.15, WEEKLY: 0.1, MONTHLY: 0.08}
"""How quickly the size of a usual surprise follows the newest ones."""
LARGEST_SURPRISE = 3.0
"""In usual surprises. A larger one moves the model no further, so a storm is ignored and a lasting shift is not."""


@dataclass(frozen=True)
class Outlook:
    passengers: Floats
    spread: Floats
    """The typical error of each step, in log(passengers + cushion)."""
    cushion: float


def outlook(series: Series, horizon: int) -> Outlook:
    if series.frequency is not HOURLY:
        return _regress(series, horizon)
    hours = _regress(series, horizon + -(series.first_hour + len(series) + horizon) % 24)  # to the end of a day
    return Outlook(_with_daily_totals(series, hours.passengers)[:horizon], hours.spread[:horizon], hours.cushion)


def _regress(series: Series, horizon: int) -> Outlook:
    from scipy.linalg import cholesky, solve_triangular

    series = series.tail(CONTEXT[series.frequency])
    steps, cushion = np.flatnonzero(~np.isnan(series.values)), series.cushion()
    logs, count = np.log(series.values[steps] + cushion), len(steps)
    centre = logs[-series.frequency.season :].mean()
    # A row of the factor tells how the surprises of the steps before it add up to its step.
    alike = covariance(series, np.concatenate([steps, series.ahead(horizon)]))
    factor = cholesky(alike.T, overwrite_a=True, check_finite=False).T
    raw = solve_triangular(factor[:count, :count], logs - centre, lower=True, check_finite=False)
    # A day around a holiday may well be far from the others, and next year's is learnt from it.
    on_holiday = Almanac(series, steps).around_holidays() & (series.frequency is DAILY)
    largest = np.where(on_holiday, 2 * LARGEST_SURPRISE, LARGEST_SURPRISE)
    surprises = _limited_surprises(factor, logs - centre, raw, largest, ADAPTATION[series.frequency])
    passengers = np.exp(centre + factor[count:, :count] @ surprises) - cushion
    spread = np.linalg.norm(factor[count:, count:], axis=1) * _unrest(series, steps, raw, horizon)
    return Outlook(passengers.clip(0), spread, cushion)


def _limited_surprises(factor: Floats, logs: Floats, raw: Floats, largest: Floats, adaptation: float) -> Floats:
    surprises = np.zeros(len(logs))
    usual = float(np.abs(raw[: round(4 / adaptation)]).mean())
    steps = zip(logs.tolist(), factor.diagonal().tolist(), largest.tolist(), strict=False)
    for step, (value, deviation, times_usual) in enumerate(steps):
        limit = times_usual * max(usual, 0.2)
        surprise = min(max((value - float(factor[step, :step] @ surprises[:step])) / deviation, -limit), limit)
        surprises[step] = surprise
        usual += adaptation * (abs(surprise) - usual)
    return surprises


def _unrest(series: Series, steps: Steps, surprises: Floats, horizon: int) -> Floats:
    """How large this hub's surprises have been lately, at the time of day of each step ahead."""
    sizes = np.abs(surprises).clip(max=6 * np.abs(surprises).mean())
    weights = np.exp((steps - steps[-1]) / (CONTEXT[series.frequency] / 8)) * (steps > 0)
    overall = (weights @ sizes + 2 * 1.5) / (weights.sum() + 2)  # a short series leans on a wide guess
    slots = series.frequency.per_day or 1
    doubt = 1 + 0.3 * min(series.frequency.season / len(steps), 1)  # few surprises tell little of their size
    by_slot = np.bincount(steps % slots, weights * sizes, slots) + 2 * overall
    return doubt * (by_slot / (np.bincount(steps % slots, weights, slots) + 2))[series.ahead(horizon) % slots]


def _with_daily_totals(series: Series, ahead: Floats) -> Floats:
    """Scale each whole day toward a forecast of daily totals, which sees years of holidays where hours see weeks."""
    rest_of_day = -(series.first_hour + len(series)) % 24
    totals = folded(np.concatenate([series.values, ahead[:rest_of_day]]), 24, series.first_hour).sum(axis=1)
    if len(ahead) == rest_of_day or np.isfinite(totals[-28:]).sum() < 21:
        return ahead
    days = Series(DAILY, series.start.astype("M8[D]").astype("M8[us]"), totals, series.calendars)
    by_hours = folded(ahead[rest_of_day:], 24, 0).sum(axis=1)
    by_days = _regress(days, len(by_hours)).passengers
    trust = min(0.25 + np.isfinite(totals).sum() / 1500, 0.75)  # the totals' advantage comes with past years
    scale = np.nan_to_num(ratio(by_days, by_hours), nan=1).clip(0.2, 5) ** trust
    return ahead * np.concatenate([np.ones(rest_of_day), scale.repeat(24)])
