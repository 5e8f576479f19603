"""The papers' external features: the calendar around a departure, its time, and which route and airline it is."""

import zlib
from datetime import date
from functools import lru_cache

import numpy as np

from wayvane_models.calendars import days_of
from wayvane_models.fares.data.keys import Floats, Ints, date_of, day_number, departure_of, series_of
from wayvane_models.fares.data.offers import Market
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.names import airports_of, atlas, code_of

BUCKETS = 512
HOLIDAY_REACH = 8
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CALENDAR = (*(f"on_{day}" for day in WEEKDAYS), "after_holiday", "before_holiday")
CLOCK = ("hour_sine", "hour_cosine")


def calendar_of(quotes: Quotes, keys: Ints) -> Floats:
    """For each key's departure: its weekday, one-hot, and the nearness of the last and next holiday at either end."""
    days = departure_of(keys)
    labels = [quotes.labels[series] for series in series_of(keys)]
    ends = np.array([holidays_from(label.market, day)[0] for label, day in zip(labels, days.tolist(), strict=True)])
    return np.hstack([(days[:, None] + 3) % 7 == np.arange(7), np.maximum(ends[:, :2], ends[:, 2:])], dtype=np.float32)


def clock_of(quotes: Quotes, keys: Ints) -> Floats:
    """The hour of each key's departure, as a point on a circle; its centre where the hour is not known."""
    hour = quotes.records["hour"][quotes.find(keys)][:, None]
    return (np.sin(hour * (np.pi / 12) + np.array([0, np.pi / 2])) * (hour >= 0)).astype(np.float32)


def names_of(quotes: Quotes, keys: Ints) -> Ints:
    """The route and the airline, hashed, so that an unseen one needs no special case."""
    labels = [quotes.labels[series] for series in series_of(keys)]
    names = [(" ".join(label.market[:2]), label.airline) for label in labels]
    return np.array([[zlib.crc32(name.upper().encode()) % BUCKETS for name in pair] for pair in names])


def holidays_from(market: Market, day: int) -> Floats:
    """For each day from this one, for over a year: how near the last and the next holiday are, at each end."""
    year = date_of(day).year
    nearness = _nearness(*(_country(place, market.currency) for place in market[:2]), year)
    return nearness[day - day_number(date(year, 1, 1)) :]


@lru_cache(1024)
def _nearness(origin: str, destination: str, year: int) -> Floats:
    columns, new_year = [], (date(year, 1, 1) - date(year - 1, 1, 1)).days
    for country in (origin, destination):
        holiday = days_of(country, year - 1, year + 2).holiday
        for way in (1, -1):
            near = [np.roll(holiday, way * days) * (1 - days / HOLIDAY_REACH) for days in range(HOLIDAY_REACH)]
            columns.append(np.max(near, axis=0)[new_year:-HOLIDAY_REACH])
    return np.column_stack(columns).astype(np.float32)


@lru_cache(1 << 14)
def _country(place: str, currency: str) -> str:
    """A place that is no airport or city is taken to be in the currency's country."""
    code = code_of(place) or place
    airport = atlas().get((airports_of(code) or (code,))[0])
    return airport["country"] if airport else currency[:2]
