"""Every method's forecast is a curve: the chance of a delay of at least so many minutes."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from wayvane_models.delay.data.units import Floats, Ints
from wayvane_models.runtime.compiled import compilable, compiled

KNOTS = np.array([-240, -120, -60, -40, -25, -15, -5, 5, 15, 30, 45, 60, 90, 120, 180, 240, 480])
MIN_SLOPE = 0.002
"""The least that log-odds fall in a minute, so that a curve has an inverse and its tail an end."""
MIN_CHANCE = 1e-7


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(logits, -80)))


def logit(chances: ArrayLike) -> Floats:
    chances = np.clip(chances, MIN_CHANCE, 1 - MIN_CHANCE, dtype=float)
    return np.log(chances / (1 - chances))


class Curves(NamedTuple):
    """The log-odds of a delay of `anchor + knot` or more. They are linear between the knots, and beyond them."""

    anchor: Floats
    knots: Ints
    logits: Floats

    @classmethod
    def through(cls, knots: Ints, logits: Floats, anchor: Floats | int = 0) -> Self:
        curves = cls(np.empty(len(logits)), knots, logits.astype(float, order="C"))
        curves.anchor[:] = anchor
        _make_fall(curves)
        return curves

    def chances(self, delays: ArrayLike) -> Floats:
        """The chance of each delay or more, with a row for each flight. `delays` is one row for all, or one each."""
        chances = np.empty((len(self.anchor), np.shape(delays)[-1]))
        chances[:] = delays
        _chances(self, chances)
        return chances

    def shifted(self, log_odds: Floats) -> Self:
        return self._replace(logits=self.logits + log_odds[:, None])

    def rows(self, rows: Ints) -> Self:
        return type(self)(self.anchor[rows], self.knots, self.logits[rows])


@compilable
def chance_of(curves: Curves, row: int, delay: float) -> float:
    excess, knot = delay - curves.anchor[row], 0
    while knot < len(curves.knots) - 2 and curves.knots[knot + 1] < excess:
        knot += 1
    logit = curves.logits[row, knot] + _slope(curves, row, knot) * (excess - curves.knots[knot])
    return 1 / (1 + math.exp(-max(logit, -80)))


@compilable
def delay_with(curves: Curves, row: int, chance: float) -> float:
    """The inverse of `chance_of`."""
    chance, knot = min(max(chance, MIN_CHANCE), 1 - MIN_CHANCE), 0
    logit = math.log(chance / (1 - chance))
    while knot < len(curves.knots) - 2 and curves.logits[row, knot + 1] > logit:
        knot += 1
    return curves.anchor[row] + curves.knots[knot] + (logit - curves.logits[row, knot]) / _slope(curves, row, knot)


def grade_shares(reached: Floats) -> Floats:
    """From the chance of reaching each cut to the chance of each grade."""
    return -np.diff(reached, prepend=1, append=0)


@compilable
def _slope(curves: Curves, row: int, knot: int) -> float:
    return (curves.logits[row, knot + 1] - curves.logits[row, knot]) / (curves.knots[knot + 1] - curves.knots[knot])


@compiled
def _make_fall(curves: Curves) -> None:
    for logits in curves.logits:
        for knot in range(1, len(logits)):
            highest = logits[knot - 1] - MIN_SLOPE * (curves.knots[knot] - curves.knots[knot - 1])
            logits[knot] = min(logits[knot], highest)


@compiled
def _chances(curves: Curves, delays: Floats) -> None:
    """Each delay gives way to its chance."""
    for row in range(len(delays)):
        for column, delay in enumerate(delays[row]):
            delays[row, column] = chance_of(curves, row, delay)
