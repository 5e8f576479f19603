"""`bp`: Zheng and Xing's one-layer network, whose weights are the shares, trained on later periods' totals."""

from dataclasses import dataclass

import numpy as np

from wayvane_models.cards.arrays import Floats, Mask, row_shares
from wayvane_models.cards.data.history import History
from wayvane_models.cards.method import Method

MAX_STEPS = 500
MAX_CELL_STEPS = 10_000_000
"""Large matrices get fewer steps."""
MIN_GAIN = 0.01
"""Of a step. Smaller gains come from fitting the periods' noise, at the cells' expense."""


@dataclass(frozen=True)
class Bp(Method):
    name = "bp"
    meets_both_sides = False

    def pattern(self, past: History, period: int, given: Floats) -> Floats:
        matrices = past.matrices()
        later = (past.total_periods > matrices.periods[-1]) & (past.total_periods < period)
        totals = np.concatenate([past.totals[:, later][..., matrices.cities], given[:, None]], axis=1)
        totals[0][:, ~matrices.issues] = 0
        whole = ~np.isnan(totals).any(axis=(0, 2))
        return bp_shares(matrices.latest, *totals[:, whole]) * matrices.latest.sum(axis=1, keepdims=True)


def bp_shares(matrix: Floats, issued: Floats, spent: Floats) -> Floats:
    """Descend the gradient of `½ Σ ‖M·W - O‖²` from the matrix's shares. `issued` is M and `spent` is O, by period.

    The paper sets the rate by hand. One over the largest curvature, which M alone decides, is always stable.
    """
    shares, issues = row_shares(matrix), matrix.any(axis=1)
    issued = issued[:, issues]
    if not issued.any():
        return shares
    allowed = (matrix.diagonal().any() | ~np.eye(len(matrix), dtype=bool))[issues]
    weights, rate = shares[issues], 1 / np.linalg.norm(issued, 2) ** 2
    error = np.inf
    for _ in range(min(MAX_STEPS, MAX_CELL_STEPS // matrix.size + 1)):
        misses = issued @ weights - spent
        before, error = error, float(np.linalg.norm(misses))
        if error >= (1 - MIN_GAIN) * before:
            break
        weights = onto_simplex(weights - rate * issued.T @ misses, allowed)
    shares[issues] = weights
    return shares


def onto_simplex(rows: Floats, allowed: Mask) -> Floats:
    """The nearest rows that are never negative, sum to 1, and are zero where not allowed."""
    rows = np.where(allowed, rows, -np.inf)
    largest_first = -np.sort(-rows)
    shifts = (np.cumsum(largest_first, axis=1) - 1) / np.arange(1, rows.shape[1] + 1)
    return (rows - shifts.max(axis=1, keepdims=True)).clip(0)
