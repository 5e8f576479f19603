"""Airlines sell at a few fixed prices, so a forecast is rounded to the nearest that has been seen."""

import math

import numpy as np

from wayvane_models.fares.data.keys import Floats, Prices
from wayvane_models.runtime.compiled import compiled

REACH = math.exp(0.12)
"""The furthest that a forecast is moved, as a ratio."""


def to_prices(prices: Prices, moves: Floats, levels: Prices | None) -> Prices:
    """From a row of log ratios for each price, and a row of the levels around it."""
    moved, levels = np.empty(moves.shape), np.empty((len(prices), 0)) if levels is None else levels
    _round(prices, np.ascontiguousarray(moves, np.float32), levels, np.empty(levels.shape[1] + 1), moved)
    return moved


@compiled
def _round(prices: Prices, moves: Floats, levels: Prices, seen: Prices, moved: Prices) -> None:
    for case in range(len(prices)):
        count, last = 0, np.nan
        for level in levels[case]:  # most are unknown, or repeat the one before
            seen[count] = level
            count, last = count + ((level > 0) & (level != last)), level
        for column, move in enumerate(moves[case]):
            price = prices[case] * math.exp(np.float64(move))
            below, above = price / REACH, price * REACH
            for level in seen[:count]:
                below, above = level if below < level <= price else below, level if price < level < above else above
            has_below, has_above = below > price / REACH, above < price * REACH
            if has_above and (not has_below or price * price > below * above):
                moved[case, column] = above
            else:
                moved[case, column] = below if has_below else np.rint(price * 100) / 100 if move else prices[case]
