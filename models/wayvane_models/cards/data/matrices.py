"""The recent matrices of the cities that still take part."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wayvane_models.cards.arrays import Floats, Indices, Mask, fill_gaps
from wayvane_models.errors import InputError

WINDOW = 120
"""The most matrices that are read: ten years of months."""
GONE_AFTER = 3
"""A city that is in none of so many newest matrices has left."""


def active(matrices: Floats) -> Mask:
    """For each matrix and city, whether its row or its column has any transactions."""
    used = matrices > 0
    return np.logical_or(used.any(axis=-1), used.any(axis=-2))


class Matrices:
    def __init__(self, periods: Indices, cube: Floats) -> None:
        self.periods, self._cube = periods[-WINDOW:], cube[-WINDOW:]
        recent = cube[-GONE_AFTER:]
        self.cities = np.flatnonzero(active(recent).any(axis=0))
        """Their places among the history's cities."""
        self.silent = np.setdiff1d(np.flatnonzero(~np.isnan(recent[-1, :, 0])), self.cities)
        """Those of the cities that are listed with nothing but zeros."""
        known = ~np.isnan(recent[:, self.cities, 0])
        self.issues: Mask = known.sum(axis=0) > 0
        """Which of them have cards of their own."""
        newest = len(recent) - 1 - known[::-1].argmax(axis=0)
        self.latest: Floats = np.nan_to_num(recent[newest, self.cities][:, self.cities])
        """Each issuer's newest row."""
        if not self.latest.any():
            raise InputError("The newest matrix has no transactions, so there is no pattern to go by.")
        self.log_offset = float(np.quantile(self.latest[self.latest > 0], 0.01)) / 2
        """Added before taking logarithms: half a small cell, in whatever unit the counts are."""

    @cached_property
    def ever_used(self) -> Mask:
        """A cell that was never used, such as an empty diagonal, stays empty."""
        return np.greater(np.fmax.reduce(self._cube), 0)[np.ix_(self.cities, self.cities)]

    @cached_property
    def logs(self) -> NDArray[np.float32]:
        """A row of cells for each period. A city's cells from before it joined are filled in, like unknown rows."""
        logs = np.empty((len(self._cube), len(self.cities) ** 2), np.float32)
        joined = np.zeros(len(self.cities), bool)
        for row, whole in zip(logs, self._cube, strict=True):
            matrix = whole[self.cities].take(self.cities, axis=1)
            joined |= active(matrix)
            matrix[~joined] = matrix[:, ~joined] = np.nan
            row[:] = np.log(matrix + self.log_offset).ravel()
        return fill_gaps(logs)
