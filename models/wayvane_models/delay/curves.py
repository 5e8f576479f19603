"""Every method's forecast is a curve: the chance of a delay of at least so many minutes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from wayvane_models.delay.units import Floats, Ints

KNOTS = np.array([-240, -120, -60, -40, -25, -15, -5, 5, 15, 30, 45, 60, 90, 120, 180, 240, 480])
LEAST_SLOPE = 0.002
"""The least that log-odds fall in a minute, so that a curve has an inverse and its tail an end."""


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-80, 80)))


def logit(chances: ArrayLike) -> Floats:
    chances = np.clip(chances, 1e-7, 1 - 1e-7, dtype=float)
    return np.log(chances / (1 - chances))


@dataclass(frozen=True)
class Curves:
    """The log-odds of a delay of `anchor + knot` or more. They are linear between the knots, and beyond them."""

    anchor: Floats
    knots: Ints
    logits: Floats

    @classmethod
    def through(cls, knots: Ints, logits: Floats, anchor: Floats | int = 0) -> Self:
        tilt = LEAST_SLOPE * knots
        return cls(np.zeros(len(logits)) + anchor, knots, np.minimum.accumulate(logits + tilt, axis=1) - tilt)

    def chances(self, delays: Ints) -> Floats:
        """The chance of each delay or more: a row for each flight, a column for each delay."""
        excess = delays - self.anchor[:, None]
        knot, height, slope = self._segments(self.knots[1:-1].searchsorted(excess))
        return sigmoid(height + slope * (excess - knot))

    def delays(self, chances: ArrayLike) -> Floats:
        """The inverse of `chances`."""
        logits = logit(chances)
        knot, height, slope = self._segments((self.logits[:, None, 1:-1] > logits[..., None]).sum(axis=2))
        return self.anchor[:, None] + knot + (logits - height) / slope

    def _segments(self, first: Ints) -> tuple[Ints, Floats, Floats]:
        rows = np.arange(len(first))[:, None]
        knot, height = self.knots[first], self.logits[rows, first]
        return knot, height, (self.logits[rows, first + 1] - height) / (self.knots[first + 1] - knot)


def grade_shares(reached: Floats) -> Floats:
    """From the chance of reaching each cut to the chance of each grade."""
    shares = np.ones((len(reached), reached.shape[1] + 1))
    shares[:, 1:] = reached
    shares[:, :-1] -= reached
    return shares
