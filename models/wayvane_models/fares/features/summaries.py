"""Means and quantiles of the values that are known, for compiled code. Without any, they are NaN."""

import numpy as np

from wayvane_models.fares.data.keys import Floats, Log
from wayvane_models.runtime.compiled import compilable

Sorted = tuple[Floats, int]
"""Values in order, and how many are known."""
MAX_MOVE = 1.5
"""As a log ratio. A larger one is clipped where it would dominate a mean."""


@compilable
def mean(values: Floats) -> Log:
    total, count = np.float32(0), 0
    for place in range(len(values)):
        known = values[place] == values[place]
        total, count = total + (values[place] if known else np.float32(0)), count + known
    return total / count


@compilable
def weighted(values: Floats, weights: Floats) -> Log:
    total = weight = np.float32(0)
    for place in range(len(values)):
        known = values[place] == values[place]
        total += values[place] * weights[place] if known else np.float32(0)
        weight += weights[place] if known else np.float32(0)
    return total / weight


@compilable
def sort_known(values: Floats, into: Floats) -> Sorted:
    """By counting the smaller values, which for a few is quicker than a sort that branches."""
    known = 0
    for place in range(len(values)):
        into[place] = np.nan
    for value in values:
        if value == value:
            smaller = np.int32(0)
            for other in range(len(values)):
                smaller += values[other] < value
            into[smaller], known = value, known + 1
    for place in range(1, known):  # equal values took one place
        into[place] = into[place] if into[place] == into[place] else into[place - 1]
    return into, known


@compilable
def quantile(ordered: Sorted, level: float) -> Log:
    values, count = ordered
    return values[int(level * max(count - 1, 0) + 0.5)]


@compilable
def extremes(values: Floats) -> tuple[Log, Log]:
    low = high = np.float32(np.nan)
    for value in values:
        low, high = np.fmin(low, value), np.fmax(high, value)
    return low, high


@compilable
def clipped(value: Log, low: float = -MAX_MOVE, high: float = MAX_MOVE) -> Log:
    return np.float32(low) if value < low else np.float32(high) if value > high else value
