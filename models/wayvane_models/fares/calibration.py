"""Widens or narrows a method's band until it holds four prices in five, for each group of leads and days ahead."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.fares.data.cases import NEAR_LEAD, Cases
from wayvane_models.fares.data.keys import Floats, Ints, Prices, lead_of
from wayvane_models.fares.method import Method, RawQuantiles
from wayvane_models.fares.price_levels import to_prices
from wayvane_models.runtime.compiled import compilable, compiled

LEADS, AHEADS = (7, NEAR_LEAD), (1, 3, 7)
GROUPS = (len(LEADS) + 1) * (len(AHEADS) + 1)
SCALES = np.concatenate([np.arange(0, 1.5, 0.05), np.geomspace(1.5, 8, 18)])
TAIL = 0.09
"""The share of cases left out on each side. It is under a tenth, since later days are harder than those fitted on."""
WIDTH_COST = 0.015
"""Of each unit of scale. Without it, a band would grow without bound to catch a few more jumps."""
MAX_WIDTH = np.log(3)
"""No half of a band is scaled beyond this log ratio."""
GUESS = np.repeat([[1.5, 3.5], [2, 2], [1.7, 1.5]], len(AHEADS) + 1, axis=0)
"""Until there are cases to fit on: about what two real markets need. Fares rise most in the last week."""
MIN_CASES, MAX_CASES = 200, 60_000


@dataclass(frozen=True)
class Bands:
    scales: NDArray[np.float64] = field(default_factory=GUESS.copy)
    """For each group, the factors of the band's lower and upper half."""

    @cached_property
    def is_fitted(self) -> bool:
        return bool((self.scales != GUESS).any() and (self.scales != 1).any())  # format 1 guessed 1

    @classmethod
    def fit(cls, method: Method, unseen: Cases) -> Self:
        """A group with too few cases takes the factors of all together; if those are too few, they are guessed."""
        misses, counts = np.zeros((len(SCALES), GROUPS, 2)), np.zeros(GROUPS)
        for cases in unseen.at_most(MAX_CASES).parts():
            raw, actual, group = method.predict(cases), cases.outcomes(), _group(cases.lead, cases.ahead)
            counts += np.bincount(group, minlength=GROUPS)
            for missed, scale in zip(misses, SCALES, strict=True):
                low, _, high = _scaled(cases, raw, np.full((GROUPS, 2), scale)).T
                missed += np.transpose([np.bincount(group, side, GROUPS) for side in (actual < low, actual > high)])
        few = counts < MIN_CASES
        misses[:, few], counts[few] = misses.sum(1, keepdims=True), counts.sum()
        if counts.min() < MIN_CASES:
            return cls()
        return cls(SCALES[(np.abs(misses / counts[:, None] - TAIL) + WIDTH_COST * SCALES[:, None, None]).argmin(0)])

    def forecast(self, method: Method, cases: Cases) -> Prices:
        """A row of p10, p50 and p90 for each case."""
        parts = [_scaled(part, method.predict(part), self.scales) for part in cases.parts()]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty((0, 3)), *parts])


@compilable
def _group(lead: Any, ahead: Any) -> Any:
    (near, far), (day, days, week) = LEADS, AHEADS
    return ((lead > near) * 1 + (lead > far)) * (len(AHEADS) + 1) + (ahead > day) + (ahead > days) + (ahead > week)


def _scaled(cases: Cases, raw: RawQuantiles, scales: NDArray[np.float64]) -> Prices:
    _scale(cases.keys, cases.ahead, scales, moves := raw.moves.copy())
    return to_prices(cases.prices, moves, raw.levels)


@compiled
def _scale(keys: Ints, ahead: Ints, scales: NDArray[np.float64], moves: Floats) -> None:
    for case, move in enumerate(moves):
        for half, sign in enumerate((-1, 1)):
            width, scale = (
                max(sign * (move[2 * half] - move[1]), 0),
                scales[_group(lead_of(keys[case]), ahead[case]), half],
            )
            move[2 * half] = move[1] + sign * min(scale * width, max(width, MAX_WIDTH))
