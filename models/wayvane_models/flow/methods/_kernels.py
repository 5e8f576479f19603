"""How alike the traffic of two steps is expected to be: the covariance of the Gaussian process.

Sizes are standard deviations of log traffic, of which only the ratios matter. Lengths are in steps of the frequency
that a series is like.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wayvane_models.calendars import Days
from wayvane_models.flow.data.calendar import AROUND, StepCalendar
from wayvane_models.flow.data.frequency import DAILY, HOURLY, MONTHLY, WEEKLY, Floats, Steps
from wayvane_models.flow.data.series import Series


@dataclass(frozen=True)
class Term:
    """A part of the traffic that is forgotten over `memory`, and may repeat every `period`, give or take `width`."""

    size: float
    memory: float = np.inf
    period: float | None = None
    width: float = 0.01
    smooth: bool = False
    """Whether it keeps its direction, as a trend does."""

    def at(self, lags: Steps | Floats) -> Floats:
        faded = lags / self.memory
        matrix = np.exp(-faded) * (1 + faded if self.smooth else 1)
        if self.period:
            matrix *= np.exp(-np.abs(np.sin(np.pi * lags / self.period)) * self.period / np.pi / self.width)
        return self.size**2 * matrix


TERMS = {
    HOURLY: {
        "level": Term(0.06, 1300),
        "spell": Term(0.018, 28),
        "day": Term(0.9, period=24, width=2),
        "timetable": Term(0.046, 1200, period=24, width=1.3),
        "last days": Term(0.018, 64, period=24, width=1.3),
        "hour of the week": Term(0.05, 3200, period=168, width=2.5),
        "weekday": Term(0.06, 8000, period=168, width=14),
        "noise": Term(0.05, 0.01),
    },
    DAILY: {
        "level": Term(0.1, 2500),
        "trend": Term(0.4, 700, smooth=True),
        "spell": Term(0.018, 5),
        "week": Term(0.15, period=7),
        "last weeks": Term(0.026, 130, period=7),
        "year": Term(0.04, 5000, period=365.25, width=18),
        "noise": Term(0.025, 0.01),
    },
    WEEKLY: {
        "level": Term(0.2, 550),
        "trend": Term(0.35, 140, smooth=True),
        "spell": Term(0.018, 3),
        "week of the year": Term(0.02, 1000, period=52.18, width=1.2),
        "year": Term(0.055, 1500, period=52.18, width=6),
        "noise": Term(0.02, 0.01),
    },
    MONTHLY: {
        "level": Term(0.25, 280),
        "trend": Term(0.2, 60, smooth=True),
        "growth": Term(1.5, 500, smooth=True),
        "spell": Term(0.016, 6),
        "month": Term(0.05, 1300, period=12),
        "year": Term(0.1, 650, period=12, width=3.6),
        "noise": Term(0.019, 0.01),
    },
}
AROUND_THE_USUAL = {
    "level": Term(0.03, 100),
    "day": Term(0.04, 5),
    "spell": Term(0.05, 0.5),
    "noise": Term(0.09, 0.001),
}
"""For short steps, of the log ratio to a slot's usual traffic. Lengths are in hours."""
INPUT_SIZES = {"linear": 0.03, "smooth": 0.06, "reach": 3.0}
"""Of an input's effect for each standard deviation, and the distance in those over which it bends."""
UNKNOWN_MEAN = 1.0
DAYS_OFF = np.array([0.1, 0.25, 0.8, 1.5, 0.8, 0.25, 0.1])
"""How much two days differ if, so many days from them, one has a day off and the other a workday."""
FEAST_DAYS = np.arange(-10, 13)
FEAST = Term(0.06, 7)
"""A feast's own effect on the days around it."""
HOLIDAY_HOURS = Term(0.22, 12)
SIZES = {"days off": 0.085, "holiday": 0.028, "length": 1.5, "weekdays": 0.12, "holidays": 0.2, "feast days": 0.04}
"""Of the calendar's effects: the first two on a day, the others on a week or month."""


def covariance(series: Series, steps: Steps) -> Floats:
    """Between all the given steps, which are in order."""
    frequency, lags = series.frequency, np.abs(steps[:, None] - steps)
    scale = frequency.hours / frequency.like.hours
    terms = AROUND_THE_USUAL if frequency.is_short else TERMS[frequency.like]
    by_lag = sum(term.at(scale * np.arange(lags[0, -1] + 1)) for term in terms.values())
    if frequency.is_short:
        return np.take(by_lag, lags)
    matrix, step_calendar = np.take(UNKNOWN_MEAN + by_lag, lags), StepCalendar(series, steps)
    if frequency.like is HOURLY:
        _add_holiday_variance(matrix, step_calendar, lags, scale)
    elif frequency is DAILY:
        for calendar in step_calendar.calendars:
            _add_days_off(matrix, step_calendar.day, calendar, SIZES["days off"] ** 2 / len(step_calendar.calendars))
            _add_feasts(matrix, step_calendar.day, calendar)
    else:
        contents = _contents(step_calendar, 30.4 * frequency.months or step_calendar.length[0])
        matrix += contents @ contents.T
    return matrix


def of_inputs(inputs: Floats) -> Floats:
    """Of standardised inputs. A step that lacks one is taken to have its mean."""
    known = np.nan_to_num(inputs)
    products = known @ known.T
    distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
    smooth = np.exp(distances / (-2 * INPUT_SIZES["reach"] ** 2))
    return INPUT_SIZES["linear"] ** 2 * products + INPUT_SIZES["smooth"] ** 2 * smooth


def _nearness(holiday: NDArray[np.bool_], days: Steps) -> Floats:
    return holiday[days[:, None] + AROUND] * np.exp(-np.abs(AROUND) / 1.3)


def _add_holiday_variance(matrix: Floats, step_calendar: StepCalendar, lags: Steps, hours: float) -> None:
    """Hours near a holiday stray together, so they teach less about ordinary days."""
    nearness = _nearness(step_calendar.holiday, step_calendar.day).max(axis=1)
    near = np.ix_(nearness > 0, nearness > 0)
    matrix[near] += nearness[near[0]] * nearness[near[1]] * HOLIDAY_HOURS.at(hours * lags[near])


def _add_days_off(matrix: Floats, days: Steps, calendar: Days, variance: float) -> None:
    """Days are alike if the same days around them are off: the eve of a holiday is a kind of Friday."""
    nearness = _nearness(calendar.holiday, days)
    traits = np.column_stack([calendar.off[days[:, None] + AROUND], nearness, calendar.make_up[days]])
    kinds, kind = np.unique(traits, axis=0, return_inverse=True)
    off, effects = kinds[:, : len(AROUND)], kinds[:, len(AROUND) :]
    between_kinds = variance * np.exp((off[:, None] != off) @ -DAYS_OFF) + SIZES["holiday"] ** 2 * effects @ effects.T
    matrix += between_kinds[kind].take(kind, axis=1)
    matrix[np.diag_indices(len(days))] += (SIZES["holiday"] * nearness.max(axis=1)) ** 2


def _add_feasts(matrix: Floats, days: Steps, calendar: Days) -> None:
    """Each feast has a course of its own, which moves with it from year to year."""
    reach = np.exp(-np.abs(FEAST_DAYS - 1) / FEAST.memory)
    course = np.outer(reach, reach) * FEAST.at(np.abs(FEAST_DAYS[:, None] - FEAST_DAYS))
    for starts in calendar.feasts.values():
        wanted = np.array(starts)[:, None] + FEAST_DAYS
        rows = np.searchsorted(days, wanted).clip(max=len(days) - 1)
        present = days[rows] == wanted
        rows, offsets = rows[present], np.nonzero(present)[1]
        np.add.at(matrix, np.ix_(rows, rows), course[np.ix_(offsets, offsets)])


def _contents(step_calendar: StepCalendar, usual_days: float) -> Floats:
    """What weeks or months are made of: their length, weekdays, holidays, and the days before and after feasts."""
    columns = [SIZES["length"] * np.log(step_calendar.length / usual_days)]
    columns += [
        SIZES["weekdays"] * (step_calendar.share(step_calendar.weekdays() == weekday) - 1 / 7) for weekday in range(7)
    ]
    for calendar in step_calendar.calendars:
        columns.append(SIZES["holidays"] * step_calendar.share(calendar.holiday))
        for starts in calendar.feasts.values():
            for offsets in (np.arange(-7, 0), np.arange(10)):
                marked = np.zeros(len(calendar.off), bool)
                marked.put(np.array(starts)[:, None] + offsets, True, mode="clip")
                columns.append(SIZES["feast days"] * step_calendar.share(marked))
    return np.column_stack(columns)
