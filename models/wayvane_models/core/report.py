"""Small parts of every task's report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from wayvane_models.training import Table


def share(part: ArrayLike, whole: ArrayLike) -> float | None:
    """One sum over another; None if there is no whole."""
    above, below = (np.asarray(values, float).sum() for values in (part, whole))
    return round(float(above / below), 4) if below else None


def as_details(tables: Sequence[Table]) -> list[Table]:
    return [replace(table, detail=True) for table in tables]
