"""A hub's calendars, laid over its steps."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayvane_models.calendars import days_of, holidays_in
from wayvane_models.flow.data.frequency import DAY, Floats, Steps
from wayvane_models.flow.data.series import Series

AROUND = np.arange(-3, 4)
"""The days around a day whose being off or not changes its traffic."""


class NamedDay(NamedTuple):
    date: date
    name: str
    calendar: str
    day_off: bool


class StepCalendar:
    def __init__(self, series: Series, steps: Steps) -> None:
        begins, ends = series.first_days(steps), series.first_days(steps + 1)
        # Spare years, so that looking a year back or some weeks ahead never leaves the arrays.
        first_year, last_year = begins.min().item().year - 2, ends.max().item().year + 1
        self.codes = series.calendars
        self.calendars = [days_of(code, first_year, last_year) for code in self.codes or ("",)]
        self.first_day = date(first_year, 1, 1)
        self.day: Steps = (begins - np.datetime64(self.first_day)) // DAY
        """The position in the calendars of each step's first day."""
        self.length: Steps = np.maximum((ends - begins) // DAY, 1)
        self.holiday: NDArray[np.bool_] = np.any([calendar.holiday for calendar in self.calendars], axis=0)

    def share(self, marked: NDArray[np.bool_]) -> Floats:
        """The share of each step's days that are marked."""
        before = np.concatenate([[0], np.cumsum(marked)])
        return (before[self.day + self.length] - before[self.day]) / self.length

    def weekdays(self) -> Steps:
        """Of every day of the calendars, Monday being 0."""
        return (self.first_day.weekday() + np.arange(len(self.holiday))) % 7

    def around_holidays(self) -> NDArray[np.bool_]:
        """Which steps hold a holiday, a day next to one, or a make-up workday."""
        special = self.holiday | np.roll(self.holiday, 1) | np.roll(self.holiday, -1)
        return self.share(special | np.any([calendar.make_up for calendar in self.calendars], axis=0)) > 0

    def named_days(self) -> list[NamedDay]:
        """The holidays and make-up workdays from the first step to the last, by date."""
        found = []
        for position in range(self.day[0], self.day[-1] + self.length[-1]):
            for code, calendar in zip(self.codes, self.calendars, strict=False):
                if calendar.holiday[position] or calendar.make_up[position]:
                    day = self.first_day + timedelta(position)
                    name = holidays_in(code, day.year).get(day, "Make-up workday")
                    found.append(NamedDay(day, name, code, bool(calendar.off[position])))
        return found


def ordinary_values(series: Series) -> Floats:
    """The values with the days around holidays unknown. Weeks and months all count as ordinary."""
    special = StepCalendar(series, np.arange(len(series))).around_holidays() if series.frequency.per_day else False
    return np.where(special, np.nan, series.values)
