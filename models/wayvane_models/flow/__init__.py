"""Passenger flow at hubs: `train(History(rows), Options())`, then `forecast(history.series(hub), horizon, plan)`."""

from wayvane_models.flow.forecast import Forecast, forecast
from wayvane_models.flow.frequency import FlowError
from wayvane_models.flow.history import History
from wayvane_models.flow.model import FlowModel, Plan
from wayvane_models.flow.series import Series
from wayvane_models.flow.training import METHODS, SETTINGS, compare, score, train

__all__ = [
    "METHODS",
    "SETTINGS",
    "FlowError",
    "FlowModel",
    "Forecast",
    "History",
    "Plan",
    "Series",
    "compare",
    "forecast",
    "score",
    "train",
]
