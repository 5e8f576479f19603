"""Training, comparing and scoring. Methods are judged on the cross-city cells, given both sets of totals."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, time

import polars as pl

from wayvane_models.cards.data.history import History
from wayvane_models.cards.method import Method
from wayvane_models.cards.model import BASELINE, UNTESTED, Model
from wayvane_models.cards.report import tables
from wayvane_models.cards.trials import Trial, fit, origins_of, rolling_trials, trials_of
from wayvane_models.core import driver
from wayvane_models.core.selection import Choice, as_losses, beside_baseline
from wayvane_models.errors import InputError, TrainingError
from wayvane_models.training import Options, Table, Trained, prefixed


def train(history: History, options: Options | None = None) -> Trained[Model]:
    """Of transactions and of amounts, as far as the matrices have each."""
    options = options or Options()
    if history.amounts is None:
        return driver.run(Trainer(history, options))
    money = train(history.amounts, replace(options, progress=prefixed("Amounts", options.progress)))
    report, notes = _of_amounts(money.report), [f"Amounts: {note}" for note in money.notes]
    if not len(history.cube):
        return replace(money, model=Model(amounts=money.model), report=report, notes=notes)
    counts = driver.run(Trainer(history, options))
    model = replace(counts.model, amounts=money.model)
    return replace(counts, model=model, report=counts.report + report, notes=counts.notes + notes)


def compare(history: History, options: Options | None = None) -> list[Table]:
    """Every method beside the baseline."""
    money = _of_amounts(compare(history.amounts, options)) if history.amounts else []
    if money and not len(history.cube):
        return money
    trainer = Trainer(history, options or Options())
    if len(history.cube) < 2:
        raise TrainingError("A backtest needs the matrices of two periods, and one is stored.")
    return tables(rolling_trials(history, list(Method.all()), trainer.options.progress)) + money


def score(model: Model, history: History, since: datetime) -> pl.DataFrame:
    """The model's `ERRORS` in the periods after a moment."""
    history, measure = history.in_measure(None)
    model = model.in_measure(measure)
    methods, trained = list(dict.fromkeys([model.choice.method, BASELINE])), history.periods.number(since.date())
    pairs = [
        (latest, target) for latest, targets in origins_of(history).items() for target in targets if target > trained
    ]
    trials = (trial for pair in pairs for trial in trials_of(history, *pair, model, methods, ["both"]))
    return beside_baseline(_losses(trials), model.choice)


class Trainer:
    subject, baseline = "Matrices", BASELINE
    untested: str | None = UNTESTED

    def __init__(self, history: History, options: Options) -> None:
        options.check(Method.all())
        try:
            history.matrices()
        except InputError as error:
            raise TrainingError(str(error)) from error
        self.history, self.options, self.notes = history, options, list[str]()
        self.methods = [method.name for method in Method.tried(options.methods)]
        self.through = datetime.combine(history.periods.start(int(history.matrix_periods[-1])), time())

    def backtest(self) -> pl.DataFrame:
        self.trials = rolling_trials(self.history, self.methods, self.options.progress)
        if not self.trials:
            self.notes.append("With one matrix there is no backtest, so the cells' ranges are a rule of thumb.")
        return _losses(self.trials)

    def refit(self, choice: Choice) -> Model:
        return fit(self.history, self.methods, self.trials, choice)

    def report(self, choice: Choice) -> list[Table]:
        return tables(self.trials)


def _of_amounts(report: list[Table]) -> list[Table]:
    return [replace(table, title=f"Amounts: {table.title}") for table in report]


def _losses(trials: Iterable[Trial]) -> pl.DataFrame:
    rows = [
        (trial.method, trial.period, trial.age, trial.errors["cross-city"][0], trial.issuers)
        for trial in trials
        if trial.given == "both"
    ]
    frame = pl.DataFrame(rows, ["method", "moment", "age", "error", "forecasts"], orient="row")
    return as_losses(frame, case=["moment", "age"], group=["moment"])
