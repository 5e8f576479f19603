"""Public holidays and days off, by ISO 3166 code: a country (`CN`) or one of its regions (`AU-NSW`)."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

# Here the holidays that the law calls optional, such as Easter in Hong Kong, are days off for most people.
OPTIONAL_IS_TAKEN = frozenset({"BR", "HK", "MO"})


@dataclass(frozen=True)
class Year:
    names: Mapping[date, str]
    weekend: frozenset[int] = frozenset({5, 6})
    make_up_days: frozenset[date] = frozenset()
    """Weekend days that are worked in exchange for a longer holiday, as in China."""
    exists: bool = True


@dataclass(frozen=True)
class Days:
    """One calendar over consecutive days."""

    holiday: NDArray[np.bool_]
    make_up: NDArray[np.bool_]
    off: NDArray[np.bool_]
    feasts: Mapping[str, list[int]]
    """The positions at which each feast begins. Days given in lieu of a feast are not feasts."""


def holidays_in(country: str, year: int) -> Mapping[date, str]:
    """The year's holidays by date, named in English. A country without a calendar has none."""
    return _year(country, year).names


def has_calendar(code: str) -> bool:
    return _year(code, 2020).exists


def lacks_make_up_days(code: str, year: int) -> bool:
    """Where every year has some, they are announced only shortly before it."""
    return not _year(code, year).make_up_days and all(_year(code, usual).make_up_days for usual in range(2015, 2024))


@lru_cache(512)
def days_of(code: str, first_year: int, last_year: int) -> Days:
    """The calendar from 1 January of the first year to 31 December of the last."""
    first = date(first_year, 1, 1)
    holiday, make_up, off = np.zeros((3, (date(last_year + 1, 1, 1) - first).days), bool)
    feasts: dict[str, list[int]] = {}
    for number in range(first_year, last_year + 1):
        year, new_year = _year(code, number), (date(number, 1, 1) - first).days
        off[new_year:] = np.isin((first.weekday() + np.arange(new_year, len(off))) % 7, list(year.weekend))
        make_up[[(day - first).days for day in year.make_up_days if day.year == number]] = True
        for day, names in sorted(year.names.items()):
            position = (day - first).days
            holiday[position] = True
            for name in names.split("; "):
                if "observed" not in name and "substituted" not in name:
                    starts = feasts.setdefault(name.removesuffix(" (estimated)"), [])
                    if not starts or position - starts[-1] > 14:
                        starts.append(position)
    return Days(holiday, make_up, holiday | off & ~make_up, feasts)


@lru_cache(4096)
def _year(code: str, year: int) -> Year:
    import holidays

    country, _, region = code.partition("-")
    categories = ("public", "optional") if country in OPTIONAL_IS_TAKEN else None
    try:
        with warnings.catch_warnings(action="ignore"):  # some calendars warn of the years that they do not cover
            found = holidays.country_holidays(country, region or None, year, language="en_US", categories=categories)
    except NotImplementedError:  # a region without holidays of its own has its country's
        return _year(country, year) if region else Year({}, exists=False)
    names = {day: name for day, name in found.items() if day.year == year}
    return Year(names, frozenset(found.weekend), frozenset(found.weekend_workdays))
