"""Airlines sell at a few fixed prices, so a forecast is rounded to the nearest that has been seen."""

import numpy as np

from wayvane_models.fares.cases import Cases, Prices
from wayvane_models.fares.quotes import Floats, Ints

REACH = 0.12
"""The furthest that a forecast is moved, as a log ratio."""
STEPS = 100_000
ROW = 100 * STEPS


def on_levels(cases: Cases, around: Ints, moves: Floats) -> Prices:
    """`moves` has a row of log ratios for each case; `around` is that of its `Features`."""
    first, run = cases.starts
    now = cases.prices[first, None]
    levels = np.sort(np.hstack([now, np.fmax(cases.quotes.price[around], 0)]))
    # Each run's levels lie in a band of their own on one axis, so that one search serves all runs.
    places = (np.log(np.maximum(levels / now, 1e-9)) * STEPS).astype(np.int64) + np.arange(len(first))[:, None] * ROW
    places, wanted = places.ravel(), (moves * STEPS).astype(np.int64) + run[:, None] * ROW
    above = np.minimum(places.searchsorted(wanted), len(places) - 1)
    nearest = above - (np.abs(wanted - places[above - 1]) <= np.abs(places[above] - wanted))
    unrounded = (cases.prices[:, None] * np.exp(moves, dtype=np.float64)).round(2)
    return np.where(np.abs(places[nearest] - wanted) < REACH * STEPS, levels.ravel()[nearest], unrounded)
