"""`bp`: Zheng and Xing's one-layer network, whose weights are the shares, trained on later periods' totals."""

from dataclasses import dataclass
from typing import Any, NamedTuple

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

    threshold: float | None = None
    """The paper's rule: stop once the error is this low. Without it, descent stops once a step gains little."""

    def pattern(self, past: History, period: int, given: Floats) -> Floats:
        return self._descent(past, period, given).shares * past.matrices().latest.sum(axis=1, keepdims=True)

    def diagnostics(self, past: History, period: int, given: Floats) -> dict[str, Any]:
        return {name: value for name, value in self._descent(past, period, given)._asdict().items() if name != "shares"}

    def _descent(self, past: History, period: int, given: Floats) -> "Descent":
        matrices = past.matrices()
        later = (past.total_periods > matrices.periods[-1]) & (past.total_periods < period)
        totals = np.concatenate([past.totals[:, later][..., matrices.cities], given[:, None]], axis=1)
        totals[0][:, ~matrices.issues] = 0
        # Both sides count the same transactions, so one missing total is what the others leave.
        rest = (np.nansum(totals[::-1], axis=2) - np.nansum(totals, axis=2)).clip(0)
        is_alone = np.isnan(totals).sum(axis=(0, 2)) == 1
        totals = np.where(np.isnan(totals) & is_alone[:, None], rest[..., None], totals)
        whole = ~np.isnan(totals).any(axis=(0, 2))
        return descend(matrices.latest, totals[0, whole], totals[1, whole], self.threshold)


class Descent(NamedTuple):
    shares: Floats
    periods: int
    steps: int
    first_error: float
    error: float


def descend(matrix: Floats, issued: Floats, spent: Floats, threshold: float | None = None) -> Descent:
    """Descend the gradient of `½ Σ ‖M·W - O‖²` from the matrix's shares. `issued` is M and `spent` is O, by period.

    The paper sets the rate by hand. One over the largest curvature, which M alone decides, is always stable.
    """
    shares, issues = row_shares(matrix), matrix.any(axis=1)
    issued = issued[:, issues]
    if not issued.any():
        return Descent(shares, 0, 0, 0, 0)
    allowed = (matrix.diagonal().any() | ~np.eye(len(matrix), dtype=bool))[issues]
    weights, rate, errors = shares[issues], 1 / np.linalg.norm(issued, 2) ** 2, [np.inf]
    most = min(MAX_STEPS if threshold is None else 40 * MAX_STEPS, MAX_CELL_STEPS // matrix.size + 1)
    while True:
        misses = issued @ weights - spent
        errors.append(float(np.square(misses).sum() / 2))
        is_done = errors[-1] >= (1 - MIN_GAIN) ** 2 * errors[-2] if threshold is None else errors[-1] <= threshold
        if is_done or len(errors) - 2 == most:
            break
        weights = onto_simplex(weights - rate * issued.T @ misses, allowed)
    shares[issues] = weights
    return Descent(shares, len(issued), len(errors) - 2, errors[1], errors[-1])


def onto_simplex(rows: Floats, allowed: Mask) -> Floats:
    """The nearest rows that are never negative, sum to 1, and are zero where not allowed."""
    rows = np.where(allowed, rows, -np.inf)
    largest_first = -np.sort(-rows)
    shifts = (np.cumsum(largest_first, axis=1) - 1) / np.arange(1, rows.shape[1] + 1)
    return (rows - shifts.max(axis=1, keepdims=True)).clip(0)
