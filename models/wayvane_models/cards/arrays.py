"""Small operations on matrices."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
F = TypeVar("F", np.float32, np.float64)

SIDES = ("issued", "spent")
NAMES_SHOWN = 10


def listed(cities: list[str]) -> str:
    more = len(cities) - NAMES_SHOWN
    return ", ".join(cities[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def divided(above: Floats, below: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.inf)


def row_shares(matrix: Floats) -> Floats:
    return divided(matrix, matrix.sum(axis=1, keepdims=True))


def cross_city(matrix: Floats) -> Floats:
    return matrix - np.diag(matrix.diagonal())


def fill_gaps(logs: NDArray[F]) -> NDArray[F]:
    """In place. An unknown value is its neighbour in time, moved as the known values moved; failing that, zero."""
    gaps = np.flatnonzero(np.isnan(logs).any(axis=1))
    for rows, step in ((gaps[gaps > 0], -1), (gaps[gaps < len(logs) - 1][::-1], 1)):
        for row in rows:
            moves, unknown = logs[row] - logs[row + step], np.isnan(logs[row])
            moves = moves[~np.isnan(moves)]
            logs[row, unknown] = logs[row + step, unknown] + (np.median(moves) if len(moves) else 0)
    return np.nan_to_num(logs, copy=False) if len(gaps) else logs
