"""A range for each cell, from the backtest's errors in cells of its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.cards.arrays import Floats, Mask

LEVELS = (50, 80, 90, 95, 99)
SIZE_GROUPS = (0, 0.2, 0.4, 0.6, 0.8, 0.95, 1)
"""Quantiles of the cells' sizes, between which errors are pooled."""
MAX_ERROR = 5.0
"""As a log ratio. A wider range says nothing more."""
GUESS_ERRORS = (0.6, 1.2, 1.6, 2.0, 3.0)
"""Of a new city's cells, at `LEVELS`."""


@dataclass(frozen=True)
class Errors:
    """Quantiles, at `LEVELS`, of the absolute log ratio between a cell and its estimate."""

    sizes: list[float]
    """The log sizes of cross-city cells at which they were measured."""
    cross_city: list[list[float]]
    local: list[float]

    @classmethod
    def fit(cls, estimates: Floats, actual: Floats, local: Mask, log_offset: float) -> Self | None:
        """None with too few cells."""
        sizes = np.log(estimates + log_offset)
        errors, away = np.abs(np.log(actual + log_offset) - sizes), np.flatnonzero(~local)
        if len(away) < 6:
            return None
        edges = (np.array(SIZE_GROUPS[1:-1]) * len(away)).astype(int) if len(away) >= 200 else []
        groups = np.split(away[np.argsort(sizes[away])], edges)
        quantiles = [np.percentile(errors[group], LEVELS).tolist() for group in groups]
        at_home = np.percentile(errors[local], LEVELS).tolist() if local.any() else quantiles[-1]
        return cls([float(np.median(sizes[group])) for group in groups], quantiles, at_home)

    def widths(self, sizes: Floats, level: float) -> Floats:
        widths = np.interp(sizes, self.sizes, [np.interp(level, LEVELS, each) for each in self.cross_city])
        np.fill_diagonal(widths, np.interp(level, LEVELS, self.local))
        return widths


def rule_of_thumb(largest: float) -> Errors:
    """For cells without a backtest: at 80%, from 10% for the largest to 50% for a thousandth of it."""
    shape = np.array([0.5, 1, 1.4, 1.8, 3])
    return Errors([np.log(largest / 1000), np.log(largest)], [list(0.4 * shape), list(0.1 * shape)], list(0.1 * shape))


def widths_at(by_age: Sequence[tuple[int, Errors]], age: int, sizes: Floats, level: float) -> Floats:
    """From the nearest age that was tested. Errors grow more slowly than a random walk's, as much is passing noise."""
    tested, errors = min(by_age, key=lambda pair: abs(np.log(pair[0] / age)))
    return (errors.widths(sizes, level) * (age / tested) ** 0.3).clip(max=MAX_ERROR)
