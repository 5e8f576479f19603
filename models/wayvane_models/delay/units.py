"""Columns, and time. Every duration is in minutes, and every moment in minutes since 1970, UTC."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]

HOUR, DAY = 60, 1440
EPOCH = datetime(1970, 1, 1)
NEVER = 200_000_000
"""The moment of what has not happened, in the year 2350."""


def to_minutes(moment: datetime) -> int:
    """A moment without a time zone is in UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH.replace(tzinfo=UTC)) // timedelta(minutes=1)


def to_datetime(minutes: int) -> datetime:
    return EPOCH + timedelta(minutes=int(minutes))
