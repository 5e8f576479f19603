"""Forecasts of fares: each departure's price on the next days, with a band."""

from wayvane_models.fares.backtest import backtest
from wayvane_models.fares.calendar import MAX_CELLS, calendar, offers
from wayvane_models.fares.data.cases import HORIZON
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.markets import LOOKBACK
from wayvane_models.fares.data.places import possible_places, quotes_between
from wayvane_models.fares.data.selection import Search
from wayvane_models.fares.method import Method
from wayvane_models.fares.model import Model
from wayvane_models.fares.plot import plot
from wayvane_models.fares.predict import MAX_DEPARTURE, Query, forecast, predict
from wayvane_models.fares.simulator import simulate_fares
from wayvane_models.fares.standing import PriceLevel
from wayvane_models.fares.training import compare, score, train

History = FareHistory
METHODS, SETTINGS = tuple(Method.all()), ()

__all__ = [
    "HORIZON",
    "LOOKBACK",
    "MAX_CELLS",
    "MAX_DEPARTURE",
    "METHODS",
    "SETTINGS",
    "FareHistory",
    "History",
    "Model",
    "PriceLevel",
    "Query",
    "Search",
    "backtest",
    "calendar",
    "compare",
    "forecast",
    "offers",
    "plot",
    "possible_places",
    "predict",
    "quotes_between",
    "score",
    "simulate_fares",
    "train",
]
