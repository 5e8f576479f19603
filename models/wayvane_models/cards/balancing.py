"""Scaling a matrix's rows and columns until they meet given totals."""

from dataclasses import dataclass

import numpy as np

from wayvane_models.cards.basics import Floats, Indices, divided

TOLERANCE = 1e-10
NEWTON_STEPS = 40
LARGEST_STEP = 2.0


@dataclass(frozen=True)
class Balanced:
    matrix: Floats
    row_factors: Floats
    column_factors: Floats


def balance(seed: Floats, rows: Floats, columns: Floats, tolerance: float = TOLERANCE) -> Balanced:
    """The matrix of iterative proportional fitting. A total that is NaN is free. `residual` tells if they were met.

    Sweeps are cheap, but crawl under a strong diagonal. Newton's method takes over once it promises to be cheaper.
    """
    free_rows, free_columns = np.isnan(rows), np.isnan(columns)
    aimed = np.flatnonzero(~free_columns & (columns > 0))
    wanted, by_column = columns[aimed], (columns != 0).astype(float)
    any_free, patience = free_rows.any(), 12 + len(seed) // 6
    error, steps, sweeps = np.inf, 0, 0
    with np.errstate(all="ignore"):  # impossible totals drive the factors apart, and show in the residual
        while True:
            by_row = divided(rows, seed @ by_column)
            if any_free:
                by_row[free_rows] = 1
            reached = (by_row @ seed * by_column)[aimed]
            before, error = error, np.abs(reached / wanted - 1).max(initial=0)
            if error <= tolerance or steps == NEWTON_STEPS or not reached.all() or not error < 1e100:
                break
            sweeps += 1
            if not steps and (sweeps < 4 or error * (error / before) ** patience < tolerance):
                by_column[aimed] *= wanted / reached
            else:
                matrix = (by_row[:, None] * seed * by_column)[~free_rows]
                by_column[aimed] *= np.exp(_newton_step(matrix, aimed, reached, wanted))
                steps += 1
        matrix = seed * by_column
        matrix *= by_row[:, None]
    return Balanced(matrix, by_row, by_column)


def _newton_step(matrix: Floats, aimed: Indices, reached: Floats, wanted: Floats) -> Floats:
    """In the logarithms of the column factors, while the rows keep their totals."""
    weighted = divided(matrix[:, aimed], np.sqrt(matrix.sum(axis=1, keepdims=True))) / np.sqrt(reached)
    curvature = np.eye(len(aimed)) * (1 + 1e-9) - weighted.T @ weighted  # without the ridge, it is singular
    step = np.linalg.solve(curvature, (wanted - reached) / np.sqrt(reached)) / np.sqrt(reached)
    return step / max(np.abs(step).max() / LARGEST_STEP, 1)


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
