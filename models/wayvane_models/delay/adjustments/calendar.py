"""What the season, and the days around each holiday, added to the log-odds of a delay where the history covers them."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from typing import Self

import numpy as np

from wayvane_models.calendars import holidays_in
from wayvane_models.delay.data.airports import airports
from wayvane_models.delay.data.flights import LATE, Flights
from wayvane_models.delay.data.units import EPOCH, Floats, Ints

YEAR, SEASON_DAYS = 365.2425, 12
REACH = 3
"""Of a holiday, in days to each side."""
SEASON_DOUBT, HOLIDAY_DOUBT = 8, 1.5
"""A day's weather tells more than its place in the year, so the days seen are mixed with so many usual ones."""
MIN_FLIGHTS = 20
"""Of a country on a day."""


@dataclass(frozen=True)
class CalendarEffect:
    seasons: dict[str, list[float]] = field(default_factory=dict)
    """By the origin's country, for each day of the year."""
    holidays: dict[str, float] = field(default_factory=dict)
    """By the names that `_near_holidays` gives."""

    @classmethod
    def fit(cls, flights: Flights, chances: Floats) -> Self:
        """Of flights that arrived, given their chances of being late by the schedule alone."""
        seasons, seen, countries = {}, defaultdict(list), airports().countries[flights.origin_airport]
        for country in np.unique(countries).tolist():
            days, day = np.unique(flights.flight_date[own := countries == country], return_inverse=True)
            counts, late, said = (
                np.bincount(day, each) for each in (None, flights.arr_delay[own] >= LATE, chances[own])
            )
            excess = np.log((late + 1) / (counts - late + 1) * (counts - said + 1) / (said + 1))
            if not (is_busy := counts >= MIN_FLIGHTS).any():
                continue
            days, excess = days[is_busy], excess[is_busy] - excess[is_busy].mean()
            apart = (np.arange(366)[:, None] - _day_of_year(days) + YEAR / 2) % YEAR - YEAR / 2
            weights = np.exp(-0.5 * (apart / SEASON_DAYS) ** 2)
            season = weights @ excess / (weights.sum(axis=1) + SEASON_DOUBT)
            seasons[country] = season.round(4).tolist()
            for number, rest in zip(days.tolist(), (excess - season[_day_of_year(days)]).tolist(), strict=True):
                for name in _near_holidays(country, number):
                    seen[name].append(rest)
        return cls(seasons, {name: sum(each) / (len(each) + HOLIDAY_DOUBT) for name, each in seen.items()})

    def of_season(self, flights: Flights) -> Floats:
        days = _day_of_year(flights.flight_date).tolist()
        seasons = map(self.seasons.get, airports().countries[flights.origin_airport].tolist())
        return np.array([season[day] if season else 0 for season, day in zip(seasons, days, strict=True)])

    def of_holidays(self, flights: Flights) -> Floats:
        countries, days = airports().countries[flights.origin_airport].tolist(), flights.flight_date.tolist()
        near = (_near_holidays(*each) if each[0] in self.seasons else () for each in zip(countries, days, strict=True))
        return np.array([self.holidays.get(names[0], 0) if names else 0 for names in near])


def _day_of_year(days: Ints) -> Ints:
    return (days % YEAR).astype(np.int64)


@lru_cache(1 << 14)
def _near_holidays(country: str, day: int) -> tuple[str, ...]:
    """Such as `US Thanksgiving Day -1`, the nearest first."""
    dates: dict[int, date] = {n: (EPOCH + timedelta(day - n)).date() for n in sorted(range(-REACH, REACH + 1), key=abs)}
    names = {after: holidays_in(country, each.year).get(each) for after, each in dates.items()}
    return tuple(f"{country} {name} {after:+}" for after, name in names.items() if name)
