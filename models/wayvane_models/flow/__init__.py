"""Passenger flow at hubs: `train(History(rows), Options())`, then `forecast(history.series(hub), horizon, plan)`."""

from wayvane_models.flow.data.frequency import FlowError
from wayvane_models.flow.data.history import History
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.model import FlowModel, FrequencyModel
from wayvane_models.flow.predict import Forecast, forecast
from wayvane_models.flow.training import METHODS, SETTINGS, compare, score, train

__all__ = [
    "METHODS",
    "SETTINGS",
    "FlowError",
    "FlowModel",
    "Forecast",
    "FrequencyModel",
    "History",
    "Series",
    "compare",
    "forecast",
    "score",
    "train",
]
