"""Delay grades: the chances of five grades of arrival delay, from what is known at any moment.

history = History(flights, weather)
model = train(history, Options()).model
grade(model, history, flights.tail(100), timedelta(hours=2))
"""

from wayvane_models.delay.backtest import score
from wayvane_models.delay.data.archive import Archive
from wayvane_models.delay.data.history import History
from wayvane_models.delay.model import METHODS, DelayModel
from wayvane_models.delay.predict import grade
from wayvane_models.delay.training import compare, train

__all__ = ["METHODS", "Archive", "DelayModel", "History", "compare", "grade", "score", "train"]
