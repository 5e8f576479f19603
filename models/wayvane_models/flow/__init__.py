"""Passenger flow at hubs: the next steps of each series, with intervals."""

from wayvane_models.flow.backtest import backtest
from wayvane_models.flow.data.frequency import FREQUENCIES, MAX_STEPS
from wayvane_models.flow.data.history import History
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.effects import EFFECTS
from wayvane_models.flow.method import SETTINGS, Method
from wayvane_models.flow.model import Model
from wayvane_models.flow.plot import plot
from wayvane_models.flow.predict import Forecast, Query, forecast, forecast_table, predict, predict_sum
from wayvane_models.flow.sums import Every
from wayvane_models.flow.training import compare, score, train

METHODS = tuple(Method.all())
TRAINED_METHODS = tuple(name for name, method in Method.all().items() if method.needs_training)

__all__ = [
    "EFFECTS",
    "FREQUENCIES",
    "MAX_STEPS",
    "METHODS",
    "SETTINGS",
    "TRAINED_METHODS",
    "Every",
    "Forecast",
    "History",
    "Model",
    "Query",
    "Series",
    "backtest",
    "compare",
    "forecast",
    "forecast_table",
    "plot",
    "predict",
    "predict_sum",
    "score",
    "train",
]
