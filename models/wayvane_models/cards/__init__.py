"""Cross-city card matrices: where each city's cards are used, from older matrices and a period's totals."""

from wayvane_models.cards.backtest import backtest
from wayvane_models.cards.calibration import LEVELS
from wayvane_models.cards.data.history import MAX_CITIES, History, Measure
from wayvane_models.cards.data.periods import Periods
from wayvane_models.cards.method import Method
from wayvane_models.cards.model import Model
from wayvane_models.cards.plot import plot
from wayvane_models.cards.predict import Estimate, Query, estimate, predict
from wayvane_models.cards.training import compare, score, train

METHODS, SETTINGS = tuple(Method.all()), ()

__all__ = [
    "LEVELS",
    "MAX_CITIES",
    "METHODS",
    "SETTINGS",
    "Estimate",
    "History",
    "Measure",
    "Model",
    "Periods",
    "Query",
    "backtest",
    "compare",
    "estimate",
    "plot",
    "predict",
    "score",
    "train",
]
