"""Airlines sell at a few fixed prices, so a forecast is rounded to the nearest that has been seen."""

import math

import numpy as np

from wayvane_models.fares.data.cases import Cases, Prices
from wayvane_models.fares.data.keys import Floats, Ints
from wayvane_models.runtime.compiled import compiled

REACH = math.exp(0.12)
"""The furthest that a forecast is moved, as a ratio."""


def on_levels(cases: Cases, around: Ints, moves: Floats) -> Prices:
    """`moves` has a row of log ratios for each case; `around` is that of its `Features`."""
    first, run = cases.starts
    levels = np.sort(np.hstack([cases.prices[first, None], cases.quotes.price.take(around)]))
    prices = np.multiply(cases.prices[:, None], np.exp(moves, dtype=np.float64), order="C")
    _round(levels, run, prices)
    return prices


@compiled
def _round(levels: Prices, run: Ints, prices: Prices) -> None:
    """Each run's levels are sorted, with NaN last."""
    for case in range(len(prices)):
        seen = levels[run[case]]
        for column, price in enumerate(prices[case]):
            low, size = 0, len(seen)
            while size > 1:
                low += size // 2 * (seen[low + size // 2] <= price)
                size -= size // 2
            below, above = seen[low], seen[min(low + 1, len(seen) - 1)]
            level = above if price * price > below * above else below
            prices[case, column] = level if 1 / REACH < level / price < REACH else np.rint(price * 100) / 100
