"""Money between cities: amounts in whole cents that keep their totals, and each city's net position."""

import numpy as np

from wayvane_models.cards.arrays import Floats, Mask, cross_city

TOGETHER = 0.5
"""The correlation that is assumed between the errors of one city's cells."""


def in_cents(amounts: Floats, totals: Floats, free: Mask) -> Floats:
    """Rounded, and so that each total that is not NaN holds. What rounding loses goes to the largest `free` cells.

    Those form a spanning tree between rows and columns. Each leaf passes what it lacks on toward the root.
    """
    from scipy.sparse import csgraph, csr_array

    cents, count = np.rint(100 * amounts), len(amounts)
    lacking = (np.rint(100 * totals) - [cents.sum(axis=1), cents.sum(axis=0)]).ravel()
    if np.nan_to_num(lacking).any():
        rows, columns = np.nonzero(free & (cents > 0))
        edges = csr_array((1 / cents[rows, columns], (rows, columns + count)), (2 * count, 2 * count))
        tree, seen = csgraph.minimum_spanning_tree(edges), np.zeros(2 * count, bool)
        for root in np.lexsort((-np.nan_to_num(totals).ravel(), ~np.isnan(lacking))).tolist():
            if not seen[root]:
                order, parents = csgraph.breadth_first_order(tree, root, directed=False)
                seen[order] = True
                for node in order[:0:-1][~np.isnan(lacking[order[:0:-1]])].tolist():
                    row, column = sorted((node, parents[node]))
                    cents[row, column - count] += lacking[node]
                    lacking[parents[node]] -= lacking[node]
    return cents / 100


def net_positions(amounts: Floats, low: Floats, high: Floats, totals: Floats) -> Floats:
    """Rows of what each city is owed, less what it owes, and of that sum's bounds. Its two totals leave no doubt."""
    net = amounts.sum(axis=0) - amounts.sum(axis=1)
    below, above = cross_city(amounts - low), cross_city(high - amounts)
    doubt = np.isnan(totals).any(axis=0)
    less, more = np.hypot(_width(below, 0), _width(above, 1)), np.hypot(_width(above, 0), _width(below, 1))
    return np.round([net, net - doubt * less, net + doubt * more], 2)


def _width(widths: Floats, axis: int) -> Floats:
    return np.sqrt(TOGETHER * widths.sum(axis=axis) ** 2 + (1 - TOGETHER) * np.square(widths).sum(axis=axis))
