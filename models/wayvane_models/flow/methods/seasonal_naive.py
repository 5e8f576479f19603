"""`seasonal-naive`, the baseline: the same as last season."""

import numpy as np

from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.data.series import Series


def season_of(series: Series) -> int:
    """The longest cycle that the series has completed: its season, a day, or one step."""
    return max(cycle for cycle in (series.frequency.season, series.frequency.per_day, 1) if cycle <= len(series))


def seasonal_naive(series: Series, horizon: int) -> Floats:
    return np.resize(series.filled()[-season_of(series) :], horizon)
