"""`bp`: Zheng and Xing's one-layer network, whose weights are the shares, trained on later periods' totals."""

import numpy as np

from wayvane_models.cards.arrays import Floats, Mask, row_shares

MAX_STEPS = 500
MAX_CELL_STEPS = 10_000_000
"""Large matrices get fewer steps."""
MIN_GAIN = 0.01
"""Of a step. Smaller gains come from fitting the periods' noise, at the cells' expense."""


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
