"""The models of statsforecast, fitted to the one series at hand."""

import warnings
from typing import Any

from wayvane_models.flow.data.frequency import DAILY, HOURLY, MONTHLY, WEEKLY, Floats, NotCovered
from wayvane_models.flow.data.series import Series

NAMES = ("ses", "ets", "theta", "mstl", "arima")
CONTEXT = {HOURLY: 6 * 168, DAILY: 26 * 7, WEEKLY: 5 * 52, MONTHLY: 12 * 12}
MIN_POINTS = 8


def statistical(name: str, series: Series, horizon: int) -> Floats:
    values = series.tail(CONTEXT[series.frequency]).filled()
    fewest = 2 if name == "ses" else MIN_POINTS
    if len(values) < fewest:
        raise NotCovered(f"it needs {fewest} observations")
    cycles = sorted({series.frequency.per_day, series.frequency.season})
    model = _model(name, [cycle for cycle in cycles if 1 < cycle < len(values) / 2])
    unit = values.mean() or 1.0
    try:
        with warnings.catch_warnings(action="ignore"):
            return model.forecast(values / unit, horizon)["mean"] * unit
    except Exception as error:  # statsforecast raises plain exceptions when no model fits
        raise NotCovered(f"it could not be fitted ({error})") from error


def _model(name: str, cycles: list[int]) -> Any:
    """ETS and ARIMA cannot learn long cycles themselves, so MSTL takes those out first."""
    from statsforecast import models

    season = max(cycles, default=1)
    match name:
        case "ses":
            return models.SimpleExponentialSmoothingOptimized()
        case "theta":
            return models.AutoTheta(season)
        case "ets" if season <= 12:
            return models.AutoETS(season)
        case "arima" if season <= 12:
            return models.AutoARIMA(season_length=season, approximation=True, nmodels=20)
        case "arima":
            return models.MSTL(cycles, models.AutoARIMA(approximation=True, nmodels=20))
    if not cycles:
        raise NotCovered("it needs more than two seasons of observations")
    return models.MSTL(cycles)
