"""Cross-city card matrices: `train(History.of(cards, totals), Options())`, then `estimate(history, query, model)`."""

from wayvane_models.cards.arrays import CardsError
from wayvane_models.cards.data.history import History
from wayvane_models.cards.model import METHODS, CardsModel
from wayvane_models.cards.predict import Estimate, Query, estimate
from wayvane_models.cards.training import compare, score, train

__all__ = [
    "METHODS",
    "CardsError",
    "CardsModel",
    "Estimate",
    "History",
    "Query",
    "compare",
    "estimate",
    "score",
    "train",
]
