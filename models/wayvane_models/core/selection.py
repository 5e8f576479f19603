"""Whether a gain in a backtest is more than luck."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MIN_GROUPS = 5


def is_significant(gains: NDArray[Any], groups: NDArray[Any]) -> bool:
    """Whether the gains add up to over two standard errors. Gains of one group rise and fall together."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], gains)
    return len(totals) >= MIN_GROUPS and bool(totals.mean() > 2 * totals.std(ddof=1) / np.sqrt(len(totals)))
