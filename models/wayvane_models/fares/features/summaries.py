"""Means and quantiles of the values that are known, along the last axis."""

from typing import Any

import numpy as np

from wayvane_models.fares.data.keys import Floats
from wayvane_models.runtime.compiled import compiled

EQUAL = np.ones((1, 1), np.float32)


def mean(values: Floats, weights: Any = EQUAL) -> Floats:
    """The weights are one row for all, or a row for each case."""
    rows = np.ascontiguousarray(values, np.float32).reshape(-1, values.shape[-1])
    means = np.empty(len(rows), np.float32)
    _means(rows, np.array(weights, np.float32, ndmin=2), means)
    return means.reshape(values.shape[:-1])


def quantiles(values: Floats, *levels: float) -> Floats:
    """A row for each level."""
    found = np.empty((len(levels), len(values)), np.float32)
    _quantiles(np.sort(np.ascontiguousarray(values, np.float32)), np.array(levels, float), found)
    return found


@compiled
def _means(rows: Floats, weights: Floats, means: Floats) -> None:
    step, of_row = int(weights.shape[1] > 1), 0
    for row in range(len(rows)):
        total = weight = np.float32(0)
        for column in range(rows.shape[1]):
            value, its = rows[row, column], weights[of_row, column * step]
            total += value * its if value == value else np.float32(0)
            weight += its if value == value else np.float32(0)
        means[row] = total / weight
        of_row = of_row + 1 if of_row + 1 < len(weights) else 0


@compiled
def _quantiles(ordered: Floats, levels: Any, found: Floats) -> None:
    for row in range(len(ordered)):
        known = 0
        for column in range(ordered.shape[1]):
            known += ordered[row, column] == ordered[row, column]
        for number, level in enumerate(levels):
            found[number, row] = ordered[row, int(level * (known - 1) + 0.5)]
