"""A series, a departure and a day as one number. Days count from 1970."""

from datetime import date, timedelta
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wayvane_models.runtime.compiled import compilable

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Prices = NDArray[np.float64]
Log: TypeAlias = Any
"""A log price or ratio in compiled code, which keeps it in 32 bits so that equal prices give exactly 0."""

EPOCH = date(1970, 1, 1)
EPOCH_ORDINAL = EPOCH.toordinal()
DAY_BITS = 20
DAY_ZERO = 1 << 18
"""Keeps earlier days positive in a key."""
NEXT_DEPARTURE = 1 << DAY_BITS
"""Added to a key, as 1 is for the next day."""
NEXT_SERIES = 1 << 2 * DAY_BITS
SAME_LEAD = NEXT_DEPARTURE + 1
MAX_LEAD = 1000
"""Quotes from further ahead are not used."""


def day_number(day: date) -> int:
    return day.toordinal() - EPOCH_ORDINAL


@cache
def date_of(day: int) -> date:
    return EPOCH + timedelta(day)


@compilable
def key_of(series: Any, departure: Any, day: Any) -> Any:
    return (((series << DAY_BITS) + departure + DAY_ZERO) << DAY_BITS) + day + DAY_ZERO


@compilable
def series_of(keys: Any) -> Any:
    return keys >> 2 * DAY_BITS


@compilable
def departure_of(keys: Any) -> Any:
    return (keys >> DAY_BITS & (1 << DAY_BITS) - 1) - DAY_ZERO


@compilable
def day_of(keys: Any) -> Any:
    return (keys & (1 << DAY_BITS) - 1) - DAY_ZERO


@compilable
def lead_of(keys: Any) -> Any:
    return departure_of(keys) - day_of(keys)


@compilable
def day_span(keys: Ints) -> tuple[int, int]:
    """The first day, and the number of days from it to the last."""
    first = last = day_of(keys[0])
    for key in keys:
        first, last = min(first, day_of(key)), max(last, day_of(key))
    return first, last - first + 1
