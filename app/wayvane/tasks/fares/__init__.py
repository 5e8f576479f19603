"""The fares task: forecasts, and advice on when to buy."""

from datetime import timedelta

from wayvane.tasks.fares import advice, calendar, models, predict, review
from wayvane.tasks.fares.demo import simulated_search_log
from wayvane.tasks.task import Task
from wayvane_models import fares

TASK = Task(
    name="fares",
    kinds=("fares",),
    methods=fares.METHODS,
    history=lambda parts: fares.History(parts["fares"]),
    train=models.train,
    backtest=models.compare,
    load=models.FareModels.load,
    score=lambda model, history, since: fares.score(model.forecasts, history, since),
    score_advice=models.score_advice,
    track_advice=models.track_advice,
    endpoints=(predict.ENDPOINT, advice.ENDPOINT, calendar.ENDPOINT, review.ENDPOINT),
    demo=lambda today: {"fares": simulated_search_log(today)},
    update=lambda history, parts: history.updated(parts["fares"]),
    warm_up=models.warm_up,
    reach=(timedelta(fares.LOOKBACK), timedelta(0)),
)
