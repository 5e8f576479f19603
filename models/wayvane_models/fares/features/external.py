"""The papers' external features: the calendar around a departure, and which route and airline it is."""

import zlib
from functools import cache, lru_cache

import numpy as np

from wayvane_models.calendars import holidays_in
from wayvane_models.fares.data.keys import Floats, Ints, date_of, departure_of, series_of
from wayvane_models.fares.data.offers import Market
from wayvane_models.fares.data.quotes import Quotes

BUCKETS = 512
HOLIDAY_REACH = 8
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CALENDAR = (*(f"on_{day}" for day in WEEKDAYS), "after_holiday", "before_holiday")


def calendar_of(quotes: Quotes, keys: Ints) -> Floats:
    """For each key's departure: its weekday, one-hot, and the nearness of the last and next holiday at either end."""
    days = departure_of(keys)
    labels = [quotes.labels[series] for series in series_of(keys)]
    holidays = [_nearness(_countries(label.market), day) for label, day in zip(labels, days.tolist(), strict=True)]
    return np.hstack([(days[:, None] + 3) % 7 == np.arange(7), holidays], dtype=np.float32)


def names_of(quotes: Quotes, keys: Ints) -> Ints:
    """The route and the airline, hashed, so that an unseen one needs no special case."""
    labels = [quotes.labels[series] for series in series_of(keys)]
    names = [(" ".join(label.market[:2]), label.airline) for label in labels]
    return np.array([[zlib.crc32(name.upper().encode()) % BUCKETS for name in pair] for pair in names])


@lru_cache(1 << 16)
def _nearness(countries: frozenset[str], day: int) -> tuple[float, float]:
    def is_holiday(offset: int) -> bool:
        date = date_of(day + offset)
        return any(date in holidays_in(country, date.year) for country in countries)

    before, after = (
        next((1 - n / HOLIDAY_REACH for n in range(HOLIDAY_REACH) if is_holiday(n * way)), 0.0) for way in (-1, 1)
    )
    return before, after


def _countries(market: Market) -> frozenset[str]:
    """A place that is no airport code is taken to be in the currency's country."""
    return frozenset(_airport_countries().get(place, market.currency[:2]) for place in market[:2])


@cache
def _airport_countries() -> dict[str, str]:
    import airportsdata

    return {code: airport["country"] for code, airport in airportsdata.load("IATA").items()}
