"""Buy or wait: optimal stopping on the features of the fare forecasts."""

from wayvane_models.advice.backtest import backtest
from wayvane_models.advice.method import Method
from wayvane_models.advice.model import Caution, Model
from wayvane_models.advice.plot import plot
from wayvane_models.advice.predict import Query, advise, predict
from wayvane_models.advice.reasons import REASONS
from wayvane_models.advice.report import Record, Results
from wayvane_models.advice.review import Booking, review
from wayvane_models.advice.training import compare, score, track, train
from wayvane_models.fares import History

METHODS, SETTINGS = tuple(Method.all()), ()

__all__ = [
    "METHODS",
    "REASONS",
    "SETTINGS",
    "Booking",
    "Caution",
    "History",
    "Model",
    "Query",
    "Record",
    "Results",
    "advise",
    "backtest",
    "compare",
    "plot",
    "predict",
    "review",
    "score",
    "track",
    "train",
]
