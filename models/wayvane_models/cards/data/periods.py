"""Weeks, months, quarters or years, numbered."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Self


@dataclass(frozen=True)
class Periods:
    first: date
    """The date of period 0."""
    months: int = 0
    days: int = 0
    """A period's length is one of the two."""

    @classmethod
    def of(cls, dates: Sequence[date]) -> Self:
        """From distinct dates in order. Periods may be missing between them."""
        gaps = [(later - earlier).days for earlier, later in pairwise(dates)]
        weekly = all(gap % 7 == 0 for gap in gaps)
        bounds = [day + timedelta(day.day > 1) for day in dates]  # a period's last day is the eve of the next one
        monthly = all(day.day == 1 for day in bounds)
        if monthly or (min(gaps, default=0) >= 28 and not weekly):
            marks = bounds if monthly else dates
            apart = math.gcd(*(_month(day) - _month(marks[0]) for day in marks)) or 1
            return cls(dates[0], months=max(months for months in (1, 3, 12) if apart % months == 0))
        return cls(dates[0], days=7 if weekly else 1)

    @property
    def per_year(self) -> float:
        return 12 / self.months if self.months else 365.25 / self.days

    def number(self, day: date) -> int:
        """Of the period that holds the day."""
        if self.months:
            return (_month(day) - self._first_month) // self.months
        return (day - self.first).days // self.days

    def start(self, number: int) -> date:
        if not self.months:
            return self.first + timedelta(number * self.days)
        year, month = divmod(self._first_month + number * self.months, 12)
        return date(year, month + 1, 1)

    @property
    def _first_month(self) -> int:
        """Periods that are dated by their last day began earlier."""
        return _month(self.first) - (self.months - 1) * ((self.first + timedelta(1)).day == 1)


def _month(day: date) -> int:
    return day.year * 12 + day.month - 1
