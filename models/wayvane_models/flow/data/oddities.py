"""Tells typos and periods that are still running from real shifts, among a hub's newest counts."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayvane_models.flow.data.arrays import at, row_medians, standardised
from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import Floats, Steps
from wayvane_models.flow.data.series import Series

ODD, ODD_AT_A_HOLIDAY, SHORT = np.log(2.5), np.log(6), np.log(1.1)
"""The least log ratios to what was expected: of a typo, and of a running period."""
SURPRISES, RUNNING_SURPRISES = 10, 3
"""And in the hub's usual surprises."""
MIN_COUNTS, MIN_RISES = 5, 14
UNUSUAL_INPUT = 2.5
"""In standard deviations."""


class Screened(NamedTuple):
    series: Series
    """With the odd counts unknown."""
    odd: Steps
    is_running: bool = False
    """Whether the last of them is a period that has not ended."""


def screened(series: Series, now: datetime | None = None) -> Screened:
    """A count far from its expectation is set aside, until the next one confirms it. Zero is a closure, not a typo."""
    frequency, steps = series.frequency, np.flatnonzero(~np.isnan(series.values))
    if len(steps) < MIN_COUNTS:
        return Screened(series, steps[:0])
    steps, window = steps[-max(2 * frequency.season, 40) :], max(frequency.season, 12)
    logs = np.log(series.values + max(np.median(series.values[steps]) / 20, 1e-9))
    excess = _over_its_slot(logs, steps, series)
    surprise = excess - row_medians(at(excess, np.arange(len(steps))[:, None] - np.arange(1, 4)))
    usual = np.nanmedian(np.abs(surprise)) if np.isfinite(surprise).any() else np.inf
    least = np.where(StepCalendar(series, steps).around_holidays() & (frequency.per_day > 0), ODD_AT_A_HOLIDAY, ODD)
    goes_back = ~(np.append(np.diff(excess), np.nan) * surprise > -(surprise**2) / 2)
    goes_back &= ~(np.abs(np.append(np.nan, np.diff(excess))) < np.abs(surprise) / 2)
    as_last_year = (
        np.abs(logs[steps] - at(logs, steps - 364 * frequency.per_day - len(logs) * (not frequency.per_day))) < ODD / 2
    )
    is_odd = (np.abs(surprise) > np.maximum(least, SURPRISES * usual)) & goes_back & ~as_last_year
    is_odd &= (series.values[steps] > 0) & (steps >= len(series) - window) & ~has_unusual_inputs(series)[steps]
    has_ended = now is None or frequency.hours < 24 or series.starts(steps[-1:] + 1)[0] <= np.datetime64(now)
    is_running = not has_ended and bool(-surprise[-1] > max(SHORT, RUNNING_SURPRISES * usual))
    is_odd[-1] |= is_running
    if not is_odd.any():
        return Screened(series, steps[:0])
    values = series.values.copy()
    values[steps[is_odd]] = np.nan
    return Screened(replace(series, values=values), steps[is_odd], is_running)


def has_unusual_inputs(series: Series) -> NDArray[np.bool_]:
    """On such a step, as in a strike, an odd count has its reason."""
    if not series.inputs:
        return np.zeros(len(series), bool)
    inputs = series.inputs_at(np.arange(len(series)))
    return np.asarray((np.abs(standardised(inputs, len(series))) > UNUSUAL_INPUT).any(axis=1))


def is_running_total(series: Series) -> bool:
    """Real traffic does not rise at nearly every step, unless steps are long."""
    rises = np.diff(series.known()[-100:])
    return series.frequency.hours <= 744 and (rises > 0).sum() >= max(MIN_RISES, 0.95 * (rises != 0).sum())


def _over_its_slot(logs: Floats, steps: Steps, series: Series) -> Floats:
    """Over its median in the last seasons or, in a young hub, days. With too few of those, the counts themselves."""
    for cycle in (series.frequency.season, series.frequency.per_day):
        if cycle > 1 and len(series) > 1.5 * cycle:
            return logs[steps] - row_medians(at(logs, steps[:, None] - cycle * np.arange(1, 4)))
    return logs[steps] if series.frequency.per_day <= 1 else np.full(len(steps), np.nan)
