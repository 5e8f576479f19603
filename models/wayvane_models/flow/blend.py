"""`blend`: the weighted mean of methods that the backtest supports."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from wayvane_models.flow.frequency import Floats

PARTS = 10


def blend_weights(errors: Mapping[str, Floats]) -> dict[str, float]:
    """From each method's signed errors. Parts are handed out one by one, each to the method that then helps most.

    This is Caruana's ensemble selection: it overfits little, and methods that add nothing cost a request nothing.
    """
    chosen: Counter[str] = Counter()
    total = np.zeros_like(next(iter(errors.values())))
    for _ in range(PARTS):
        best = min(errors, key=lambda name: float(np.abs(total + errors[name]).sum()))
        chosen[best] += 1
        total += errors[best]
    return {name: parts / PARTS for name, parts in chosen.most_common()}
