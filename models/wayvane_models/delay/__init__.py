"""Delay grades: the chances of five grades of delay, from what is known at any moment."""

from wayvane_models.delay.backtest import backtest
from wayvane_models.delay.connection import Connection, connections
from wayvane_models.delay.data.archive import Archive
from wayvane_models.delay.data.cases import REACH
from wayvane_models.delay.data.flights import Event
from wayvane_models.delay.data.history import History
from wayvane_models.delay.method import Method
from wayvane_models.delay.model import Model
from wayvane_models.delay.plot import plot
from wayvane_models.delay.predict import Query, grade, predict, predict_table, warm_up
from wayvane_models.delay.settings import SETTINGS
from wayvane_models.delay.training import compare, score, train

METHODS = tuple(Method.all())

__all__ = [
    "METHODS",
    "REACH",
    "SETTINGS",
    "Archive",
    "Connection",
    "Event",
    "History",
    "Model",
    "Query",
    "backtest",
    "compare",
    "connections",
    "grade",
    "plot",
    "predict",
    "predict_table",
    "score",
    "train",
    "warm_up",
]
