"""The fares task: forecasts, and advice on when to buy."""

from datetime import timedelta

from wayvane.tasks.fares import advice, models, predict
from wayvane.tasks.task import Task
from wayvane_models.fares import training
from wayvane_models.fares.data.history import LOOKBACK, FareHistory
from wayvane_models.fares.model import METHODS
from wayvane_models.fares.simulator import simulate_fares

TASK = Task(
    name="fares",
    kinds=("fares",),
    methods=tuple(METHODS),
    history=lambda frames: FareHistory(frames["fares"]),
    train=models.train,
    backtest=models.backtest,
    load=models.FareModels.load,
    score=lambda model, history, since: training.score(model.forecaster, history, since),
    endpoints=(predict.ENDPOINT, advice.ENDPOINT),
    demo=lambda today: {"fares": simulate_fares(today)},
    warm_up=models.warm_up,
    reach=(timedelta(LOOKBACK), timedelta(0)),
)
