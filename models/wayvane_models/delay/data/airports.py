"""Where airports are, and what their clocks say."""

import math
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import cache, lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from wayvane_models.delay.data.units import DAY, EPOCH, Floats, Ints
from wayvane_models.names import atlas
from wayvane_models.runtime.compiled import compilable

EARTH_RADIUS_MILES = 3959
UNKNOWN = 0
"""The number of any airport that `airportsdata` does not list."""


class Airports:
    """The world's airports, numbered so that a column of them can be looked up at once."""

    def __init__(self, airports: Mapping[str, Any]) -> None:
        listed = [
            {"iata": "", "icao": "", "tz": "UTC", "country": "", "lat": np.nan, "lon": np.nan},
            *airports.values(),
        ]
        self.numbers = {airport[code]: number for code in ("icao", "iata") for number, airport in enumerate(listed)}
        self.numbers.pop("")
        self.zone_names, self.zones = np.unique([airport["tz"] for airport in listed], return_inverse=True)
        self.countries = np.array([airport["country"] for airport in listed])
        self.places = np.array([(airport["lat"], airport["lon"]) for airport in listed], np.float32)

    def number(self, code: str | None) -> int:
        return self.numbers.get(code, UNKNOWN)

    def to_utc(self, airport: Ints, local: Ints) -> Ints:
        """Minutes since 1970 on the airports' clocks, as UTC. Of a repeated hour, the first pass is meant."""
        day, minute = np.divmod(local, DAY)
        change, before, after = _for_each(_offsets, day * len(self.zone_names) + self.zones[airport]).T
        return local - np.where(minute < change, before, after)


@cache
def airports() -> Airports:
    return Airports(atlas())


@compilable
def miles_between(places: Floats, origin: int, destination: int) -> float:
    start, end = math.radians(places[origin, 0]), math.radians(places[destination, 0])
    north, east = math.sin((end - start) / 2), math.sin(math.radians(places[destination, 1] - places[origin, 1]) / 2)
    return 2 * EARTH_RADIUS_MILES * math.asin(math.sqrt(north**2 + math.cos(start) * math.cos(end) * east**2))


@lru_cache(65536)
def _offsets(day_and_zone: int) -> tuple[int, int, int]:
    """The minute at which a day's offset from UTC changes, and the offset before and after it."""
    day, zone = divmod(day_and_zone, len(airports().zone_names))
    clock = ZoneInfo(airports().zone_names[zone])

    def offset(minute: int) -> int:
        return (clock.utcoffset(EPOCH + timedelta(day, minutes=minute)) or timedelta()) // timedelta(minutes=1)

    before, after = offset(0), offset(DAY - 1)
    return next(minute for minute in range(DAY) if offset(minute) == after), before, after


def _for_each(function: Callable[[int], tuple[int, int, int]], keys: Ints) -> Ints:
    if len(keys) < 100:  # Finding the distinct keys would cost more than it saves.
        return np.array([function(key) for key in keys.tolist()], np.int64).reshape(-1, 3)
    distinct, position = np.unique(keys, return_inverse=True)
    return np.array([function(key) for key in distinct.tolist()])[position]
