"""`blend`: the weighted mean of methods that the backtest supports."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.method import UNTESTED, Method

if TYPE_CHECKING:
    from wayvane_models.flow.forecaster import Forecaster

PARTS = 10
BLOCKS = 6
MIN_WEIGHT = 0.08
"""A method with less would cost every request its time, for nothing."""


@dataclass(frozen=True)
class Blend(Method):
    name = "blend"
    always_tried, reads_unbroken = True, False

    weights: dict[str, float] = field(default_factory=lambda: {UNTESTED: 1.0})

    @classmethod
    def of(cls, errors: Mapping[str, Floats]) -> Self:
        """From each method's signed errors, in order of time."""
        return cls(_ensemble_selection(errors))

    def forecast(self, hub: "Forecaster") -> Floats:
        return hub.blend(self.weights)


def _ensemble_selection(errors: Mapping[str, Floats]) -> dict[str, float]:
    """Caruana's: `PARTS` equal shares are handed out one by one, each to the method that then helps most.

    Each of `BLOCKS` spans of time hands out its own, so that no single one decides and close seconds get a share.
    """
    names, chosen = list(errors), Counter[str]()
    for span in np.array_split(np.array(list(errors.values())), BLOCKS, axis=1):
        total = np.zeros(span.shape[1])
        for _ in range(PARTS):
            best = np.abs(total + span).sum(axis=1).argmin()
            chosen[names[best]] += 1
            total += span[best]
    kept = {name: parts for name, parts in chosen.most_common() if parts >= MIN_WEIGHT * chosen.total()}
    return {name: parts / sum(kept.values()) for name, parts in kept.items()}
