"""Scaling a matrix's rows and columns until they meet given totals."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from wayvane_models.cards.arrays import Floats, Indices, divided

TOLERANCE = 1e-10
NEWTON_STEPS = 60
MAX_GRADIENT_STEPS = 60
MAX_STEP = 2.0


class Balanced(NamedTuple):
    matrix: Floats
    row_factors: Floats
    column_factors: Floats


@np.errstate(all="ignore")  # impossible totals drive the factors apart, and show in the residual
def balance(seed: Floats, rows: Floats, columns: Floats, tolerance: float = TOLERANCE) -> Balanced:
    """The matrix of iterative proportional fitting. A total that is NaN is free. `residual` tells if they were met."""
    by_row, by_column = _sweeps(seed, rows, columns, tolerance) or _newton(seed, rows, columns, tolerance)
    matrix = seed * by_column
    matrix *= by_row[:, None]
    return Balanced(matrix, by_row, by_column)


def _sweeps(seed: Floats, rows: Floats, columns: Floats, tolerance: float) -> tuple[Floats, Floats] | None:
    """Rows and columns in turn. None once that crawls, as under a strong diagonal, or meets a zero or a free total."""
    by_column, before, stride = np.ones(len(columns)), np.inf, 1.0
    misses = by_column * 0
    while True:
        by_row = rows / seed.dot(by_column)
        earlier, misses = misses, np.log(columns / (by_row.dot(seed) * by_column))
        squared = misses.dot(misses)
        if squared <= tolerance**2:
            return by_row, by_column
        if not squared < before / 2:
            return None
        # What the last sweep left undone tells how far the next should overshoot (Barzilai and Borwein's step).
        stride = min(stride / (1 - earlier.dot(misses) / before), 3)
        by_column, before = by_column * np.exp(stride * misses), squared


def _newton(seed: Floats, rows: Floats, columns: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Newton's method on the logarithms of the column factors, while the rows keep their totals."""
    squares, aimed, by_column = seed**2, columns > 0, (columns != 0).astype(float)
    for step in range(NEWTON_STEPS + 1):
        by_row = np.where(np.isnan(rows), 1, divided(rows, seed @ by_column))
        reached = by_row @ seed * by_column
        ratios = np.where(aimed, columns / reached, 1)
        if not tolerance < np.abs(ratios - 1).max() < 1e100 or step == NEWTON_STEPS:
            break
        if step < 2:  # a sweep is the surer start from afar
            by_column = by_column * ratios
            continue
        pull = divided(by_row**2, rows)
        own = (1 + 1e-10) * reached  # without the small excess, the system is singular
        diagonal = np.where(aimed, own - by_column**2 * (pull @ squares), np.inf)
        change = _solved(partial(_response, seed, by_column, own, pull), diagonal, (ratios - 1) * reached)
        by_column = by_column * np.exp(change / max(np.abs(change).max() / MAX_STEP, 1))
    return by_row, by_column


def _response(seed: Floats, by_column: Floats, own: Floats, pull: Floats, change: Floats) -> Floats:
    """How the columns' sums answer a small change of their factors: directly, less what the rows take back."""
    return own * change - by_column * ((pull * (seed @ (by_column * change))) @ seed)


def _solved(times: Callable[[Floats], Floats], diagonal: Floats, target: Floats) -> Floats:
    """Conjugate gradients, to three digits. Dividing by the diagonal undoes what makes the sweeps crawl."""
    solution, direction = np.zeros_like(target), target / diagonal
    size = first = target @ direction
    for _ in range(MAX_GRADIENT_STEPS):
        image = times(direction)
        length = size / (direction @ image)
        if not 0 < length < np.inf:
            break
        solution, target = solution + length * direction, target - length * image
        before, size = size, target @ (target / diagonal)
        if size < 1e-6 * first:
            break
        direction = target / diagonal + size / before * direction
    return solution


def residual(matrix: Floats, rows: Floats, columns: Floats) -> float:
    """The largest relative miss of a given total."""
    reached, wanted = np.concatenate([matrix.sum(axis=1), matrix.sum(axis=0)]), np.concatenate([rows, columns])
    return float(divided(np.abs(reached - wanted), np.maximum(reached, wanted))[~np.isnan(wanted)].max(initial=0))


def bottleneck(seed: Floats, rows: Floats, columns: Floats, factors: Floats) -> tuple[Indices, Indices] | None:
    """Rows whose totals exceed those of all the columns open to them, and these columns: proof that no matrix fits.

    Balancing raises such rows' factors without end, so they are sought among the largest.
    """
    needs, room = np.nan_to_num(rows), np.nan_to_num(columns, nan=np.inf)
    open_to = (seed > 0) & (room > 0)
    alone = needs > np.where(open_to, room, 0).sum(axis=1) * (1 + 1e-7)
    order = np.lexsort((-factors, ~alone, needs == 0))
    reach = np.logical_or.accumulate(open_to[order])
    excess = np.cumsum(needs[order]) > np.where(reach, room, 0).sum(axis=1) * (1 + 1e-7)
    if not excess.any():
        return None
    last = max(int(excess.argmax()), int(excess[: alone.sum()].all()) * int(alone.sum()) - 1)
    return np.sort(order[: last + 1]), np.flatnonzero(reach[last])
