"""Rows and columns for cities of which no matrix tells."""

import numpy as np

from wayvane_models.cards.arrays import Floats, Mask, cross_city, divided


def with_new_cities(matrix: Floats, old: Mask, sizes: Floats) -> Floats:
    """A new city trades with each other city as all cities do, and keeps as much at home as the typical one.

    `matrix` covers the `old` cities. `sizes` are the totals of all cities, of which only the new ones' are read.
    """
    whole = np.zeros((len(old), len(old)))
    whole[np.ix_(old, old)] = matrix
    if old.all():
        return whole
    issued = matrix.sum(axis=1)
    sizes = np.where(sizes > 0, sizes, np.median(issued[issued > 0]))
    away = sizes * (1 - _local_share(matrix))
    leaving, arriving = (np.where(old, cross_city(whole).sum(axis=axis), away) for axis in (1, 0))
    guessed = cross_city(divided(np.outer(leaving, arriving), arriving.sum())) + np.diag(sizes - away)
    return np.where(np.outer(old, old), whole, guessed)


def with_every_row(matrix: Floats) -> Floats:
    """An empty row gets shares as a new city's would be, which sum to 1."""
    empty, local = np.flatnonzero(~matrix.any(axis=1)), _local_share(matrix)
    away = (cross_city(matrix).sum(axis=0) + 1e-9 * matrix.mean()) * (np.arange(len(matrix)) != empty[:, None])
    matrix = matrix.copy()
    matrix[empty] = (1 - local) * divided(away, away.sum(axis=1, keepdims=True))
    matrix[empty, empty] = local
    return matrix


def _local_share(matrix: Floats) -> float:
    issued = matrix.sum(axis=1)
    return float(np.median(divided(matrix.diagonal(), issued)[issued > 0]))
