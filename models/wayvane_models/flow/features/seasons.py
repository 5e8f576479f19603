"""For steps of an hour or more: the same slot in earlier seasons, the recent level, and the calendar."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayvane_models.calendars import Days
from wayvane_models.core.features import Features
from wayvane_models.flow.data.arrays import at, both_known, row_means, row_medians, window_means
from wayvane_models.flow.data.calendar import StepCalendar, ordinary_values
from wayvane_models.flow.data.frequency import DAILY, DAY, HOUR, HOURLY, MONTHLY, WEEKLY, Floats, Steps
from wayvane_models.flow.data.series import Series

WINDOWS = {HOURLY: (2, 6, 24, 72, 168, 336), DAILY: (1, 3, 7, 14, 28), WEEKLY: (1, 4, 13, 52), MONTHLY: (1, 3, 6, 12)}
SEASONS_BACK = np.arange(1, 9)
Columns = dict[str, Any]


class SeasonRows:
    """A row for each pair of an origin, the first step that is not known, and a target.

    XGBoost predicts the log ratio to `base`, the usual traffic of the target's slot (its hour of the week, weekday,
    week or month). Most features are log ratios too, so that hubs of any size learn from each other.
    """

    def __init__(self, series: Series, origins: Steps, targets: Steps) -> None:
        self.series, self.origins, self.targets = series, origins, targets
        self.values, self.season, self.per_day = series.values, series.frequency.season, series.frequency.per_day
        self.ordinary = ordinary_values(series)
        self.usual = _usual(self.values, self.ordinary, self.season, depth=4 if self.per_day else 1)
        self.slots = self._next(targets, self.season)
        self.level = window_means(self.values, origins, max(self.season, 28 if self.per_day else 0))
        self.log_offset = series.frequency.log_offset * self.level + 1e-9
        self.base, self.weights = self.usual[self.slots], np.ones(len(targets))

    def features(self) -> Features:
        calendar, days = StepCalendar(self.series, self.targets), self.series.first_days(self.targets)
        columns: Columns = {"ahead": self.targets - self.origins, "day_of_year": (days - days.astype("M8[Y]")) // DAY}
        columns |= self._lately()
        if self.per_day:
            columns |= self._other_years(calendar) | self._day(calendar)
        else:
            last_year = StepCalendar(self.series, self.slots - self.season)
            columns["holiday_share"] = calendar.share(calendar.holiday)
            columns["last_years_holiday_share"] = last_year.share(last_year.holiday)
        if self.per_day > 1:
            columns |= {"hour": (self.series.times(self.targets) - days) // HOUR} | self._same_hour()
        return Features.of(columns)

    def change(self, new: Floats, old: Floats | None = None) -> Floats:
        return np.log((new + self.log_offset) / ((self.base if old is None else old) + self.log_offset))

    def _next(self, steps: Steps, cycle: int) -> Steps:
        """The first step from the origin on that has the same place in the cycle."""
        return self.origins + (steps - self.origins) % cycle

    def _usual_at(self, steps: Steps) -> Floats:
        return self.change(self.usual[self._next(steps, self.season)])

    def _lately(self) -> Columns:
        same_slot = self.slots[:, None] - self.season * SEASONS_BACK
        columns: Columns = {
            "level": np.log1p(self.level),
            "level_change": self.change(self.level),
            "slot_mean": self.change(row_means(at(self.ordinary, same_slot))),
            **{f"season_{back}": self.change(at(self.values, same_slot[:, back - 1])) for back in range(1, 5)},
            "slot_before": self._usual_at(self.targets - 1),
            "slot_after": self._usual_at(self.targets + 1),
        }
        for name, seen in ({"recent": self.values} | ({"ordinary": self.ordinary} if self.per_day else {})).items():
            pair = both_known(seen, self.usual[: len(seen)])
            for width in WINDOWS[self.series.frequency.like]:
                steps = self.series.frequency.steps_for(width)
                columns[f"{name}_{width}"] = self.change(*(window_means(part, self.origins, steps) for part in pair))
        return columns

    def _other_years(self, calendar: StepCalendar) -> Columns:
        """How far the same day, or the same day of the same feast, was from what was usual as long before it."""
        year, feast = 364 * self.per_day, self.per_day * _days_since_last_feast(calendar)
        columns: Columns = {}
        for name, back in (("last_year", year), ("two_years_ago", 2 * year), ("last_feast", feast)):
            earlier = np.where(self.targets - back < self.origins, self.targets - back, -1)
            columns[name] = self.change(at(self.values, earlier), at(self.usual, self.slots - back))
        then = window_means(self.ordinary, np.minimum(self.targets - year + self.season, self.origins), 2 * self.season)
        before = window_means(self.ordinary, self.origins - year, 4 * self.season)
        return columns | {"last_years_trend": self.change(then, before)}

    def _day(self, calendar: StepCalendar) -> Columns:
        weekdays = calendar.weekdays()[calendar.day]
        columns: Columns = {"weekday": weekdays}
        # A day near a holiday is often like one of these.
        for name, weekday in {"wednesday": 2, "friday": 4, "saturday": 5, "sunday": 6}.items():
            columns[f"as_{name}"] = self._usual_at(self.targets + (weekday - weekdays) * self.per_day)
        for which, days in (("first", calendar.calendars[0]), ("last", calendar.calendars[-1])):
            columns |= {f"{which}_{name}": column[calendar.day] for name, column in _place_in_calendar(days).items()}
        return columns

    def _same_hour(self) -> Columns:
        steps = self._next(self.targets, self.per_day)[:, None] - self.per_day * np.arange(1, 15)
        seen, usual = at(self.values, steps), at(self.usual, steps)
        return {
            f"same_hour_{days}": self.change(row_means(seen[:, :days]), row_means(usual[:, :days]))
            for days in (1, 3, 7, 14)
        } | {"same_hour_median": self.change(row_medians(seen[:, :7]))}


def _usual(values: Floats, ordinary: Floats, season: int, depth: int) -> Floats:
    """For each step, the median of the last `depth` ordinary values of its slot; failing those, of any."""
    same_slot = np.arange(len(values) + season)[:, None] - season * SEASONS_BACK
    earlier = at(ordinary, same_slot)
    earlier[np.cumsum(~np.isnan(earlier), axis=1) > depth] = np.nan
    usual = row_medians(earlier)
    return np.where(np.isnan(usual), row_medians(at(values, same_slot)), usual)


def _days_since_last_feast(step_calendar: StepCalendar) -> Steps:
    """For days near a feast, how long ago it was last held; for the others, 0."""
    feasts = sorted(
        (start, start - previous)
        for calendar in step_calendar.calendars
        for starts in calendar.feasts.values()
        for previous, start in pairwise(starts)
    )
    if not feasts:
        return np.zeros_like(step_calendar.day)
    starts, gaps = np.array(feasts).T
    nearest = np.searchsorted((starts[1:] + starts[:-1]) / 2, step_calendar.day)
    return np.where(np.abs(step_calendar.day - starts[nearest]) <= 7, gaps[nearest], 0)


def _place_in_calendar(calendar: Days) -> Columns:
    since_work, until_work = _since_and_until(~calendar.off)
    since_holiday, until_holiday = _since_and_until(calendar.holiday)
    days_off = since_work + until_work
    return {
        "make_up": calendar.make_up,
        "since_holiday": since_holiday,
        "until_holiday": until_holiday,
        "since_work": since_work,
        "until_work": until_work,
        "days_off_before": np.roll(days_off, 1),
        "days_off": days_off,
        "days_off_after": np.roll(days_off, -1),
    }


def _since_and_until(marked: NDArray[np.bool_]) -> tuple[Steps, Steps]:
    """For each day, the days since the last marked one and until the next, up to 10."""
    days = np.arange(len(marked))
    last = np.maximum.accumulate(np.where(marked, days, -10))
    following = np.minimum.accumulate(np.where(marked, days, len(days) + 10)[::-1])[::-1]
    return (days - last).clip(max=10), (following - days).clip(max=10)
