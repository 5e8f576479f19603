"""Training, comparing and scoring."""

from collections.abc import Iterable
from datetime import datetime, time

import polars as pl

from wayvane_models.cards.arrays import CardsError
from wayvane_models.cards.backtest import Trial, backtest, fit, origins_of, trials_of
from wayvane_models.cards.data.history import History
from wayvane_models.cards.model import BASELINE, CARRY_FORWARD, KRIGING, METHODS, CardsModel
from wayvane_models.cards.report import tables
from wayvane_models.training import Options, Table, Trained, TrainingError, as_errors

QUICK = (KRIGING, BASELINE, CARRY_FORWARD)


def train(history: History, options: Options) -> Trained[CardsModel]:
    """The method with the least cross-city error, given both sets of totals, is served."""
    options.check_methods(METHODS)
    methods = [method for method in METHODS if method in (*QUICK, *options.methods)]
    trials = backtest(_checked(history), methods, options.progress)
    winner = min(methods, key=lambda method: _errors(trials, method)["error"].sum())
    notes = [] if trials else ["With one matrix there is no backtest, so the cells' ranges are a rule of thumb."]
    if winner == BASELINE:
        notes.append("ipf is served, since no other method beat it in the backtest.")
    through = datetime.combine(history.periods.start(int(history.matrix_periods[-1])), time())
    return Trained(fit(history, trials, winner), winner, through, _errors(trials, winner), tables(trials), notes)


def compare(history: History, options: Options) -> list[Table]:
    if len(_checked(history).cube) < 2:
        raise TrainingError("A backtest needs the matrices of two periods, and one is stored.")
    return tables(backtest(history, METHODS, options.progress))


def score(model: CardsModel, history: History, since: datetime) -> pl.DataFrame:
    methods, trained = list(dict.fromkeys([model.method, BASELINE])), history.periods.number(since.date())
    pairs = [
        (latest, target) for latest, targets in origins_of(history).items() for target in targets if target > trained
    ]
    return _errors(
        [trial for pair in pairs for trial in trials_of(history, *pair, model, methods, ["both"])], model.method
    )


def _checked(history: History) -> History:
    try:
        history.matrices()
    except CardsError as error:
        raise TrainingError(str(error)) from error
    return history


def _errors(trials: Iterable[Trial], method: str) -> pl.DataFrame:
    both = [trial for trial in trials if trial.given == "both"]
    ours, baseline = ([trial for trial in both if trial.method == name] for name in (method, BASELINE))
    rows = [
        (one.period, one.age, one.errors["cross-city"][0], other.errors["cross-city"][0], one.issuers)
        for one, other in zip(ours, baseline, strict=True)
    ]
    names = ["moment", "age", "error", "baseline", "forecasts"]
    return as_errors(pl.DataFrame(rows, names, orient="row"), names[:2])
