"""Training, comparing and scoring. The hubs of each frequency get a model of their own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from wayvane_models.core import driver
from wayvane_models.core.selection import Choice, as_losses, beside_baseline
from wayvane_models.errors import TrainingError
from wayvane_models.flow.data.cases import cases_of
from wayvane_models.flow.data.history import History
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.forecaster import Forecaster
from wayvane_models.flow.method import BASELINE, BLEND, SETTINGS, UNTESTED, Method
from wayvane_models.flow.model import FrequencyModel, Model
from wayvane_models.flow.report import tables
from wayvane_models.flow.trials import RollingTest, Trial
from wayvane_models.training import ERRORS, Options, Table, Trained

MAX_NOTES = 20


def train(history: History, options: Options | None = None) -> Trained[Model]:
    trainers, notes = _trainers(history, options or Options())
    parts = {trainer.frequency.name: driver.run(trainer) for trainer in trainers}
    served = {part.method for part in parts.values()}
    return Trained(
        Model({name: part.model for name, part in parts.items()}),
        served.pop() if len(served) == 1 else BLEND,
        history.newest,
        pl.concat(part.errors for part in parts.values()),
        [table for part in parts.values() for table in part.report],
        notes + [note for part in parts.values() for note in part.notes],
    )


def compare(history: History, options: Options | None = None) -> list[Table]:
    """Every method that is installed beside the baseline, on the same origins."""
    options = options or Options()
    options.check(Method.all(), SETTINGS)
    everything = [name for name, method in Method.all().items() if not method.needs_training]
    trainers, notes = _trainers(history, replace(options, methods=[*options.methods, *everything]))
    report = [table for trainer in trainers for table in tables(trainer.run_test())]
    if not report:
        raise TrainingError("No hub has the 4 observations, not all the same, that a backtest needs.")
    return report + ([Table("Left out", [{"note": note} for note in notes])] if notes else [])


def score(model: Model, history: History, since: datetime) -> pl.DataFrame:
    """The model's `ERRORS` at the backtest's origins from a moment on."""
    errors = [ERRORS.to_frame()]
    for frequency, hubs in history.by_frequency()[0].items():
        fitted, cases = model.of(frequency), [case for case in cases_of(hubs) if case.moment >= np.datetime64(since)]
        trials = (Trial(case, Forecaster(case.past, len(case.actual), fitted)) for case in cases)
        errors.append(beside_baseline(_losses(trials, {fitted.choice.method, BASELINE}), fitted.choice))
    return pl.concat(errors)


class Trainer:
    baseline = BASELINE
    untested: str | None = UNTESTED

    def __init__(self, hubs: Sequence[Series], through: datetime, options: Options) -> None:
        self.hubs, self.frequency, self.through, self.options = hubs, hubs[0].frequency, through, options
        self.subject, self.notes = f"{self.frequency.name.capitalize()} hubs", list[str]()

    def run_test(self) -> RollingTest:
        methods = [method for method in Method.all().values() if method.is_tried(self.frequency, self.options)]
        return RollingTest(self.hubs, methods, self.options)

    def backtest(self) -> pl.DataFrame:
        self.test = self.run_test()
        return _losses(self.test.trials, self.test.methods)

    def refit(self, choice: Choice) -> FrequencyModel:
        self.options.progress(f"Fitting {self.frequency.name} hubs", 0)
        model = self.test.refit(choice)
        self.options.progress(f"Fitting {self.frequency.name} hubs", 1)
        self.notes += [f"{self.subject} go without {name}: {why}." for name, why in self.test.refusals.items()]
        if choice.proven:
            weights = model.method(BLEND).weights if choice.method == BLEND else {choice.method: 1}
            self.notes.append(f"{self.subject} get {', '.join(f'{w:.0%} {name}' for name, w in weights.items())}.")
        return model

    def report(self, choice: Choice) -> list[Table]:
        return tables(self.test)


def _trainers(history: History, options: Options) -> tuple[list[Trainer], list[str]]:
    options.check(Method.all(), SETTINGS)
    groups, refused = history.by_frequency()
    notes = [f"{hub} is left out. {reason}" for hub, reason in refused.items()][:MAX_NOTES]
    if not groups:
        raise TrainingError(" ".join(["There is no hub to train on.", *notes[:3]]))
    return [Trainer(hubs, history.newest, options) for hubs in groups.values()], notes


def _losses(trials: Iterable[Trial], methods: Iterable[str]) -> pl.DataFrame:
    rows = [
        (method, case.past.frequency.name, case.hub, case.moment.item(), trial.error(method), known)
        for trial in trials
        if (known := int(np.isfinite((case := trial.case).actual).sum()))
        for method in methods
    ]
    frame = pl.DataFrame(rows, ["method", "frequency", "hub", "moment", "error", "forecasts"], orient="row")
    return as_losses(frame, case=["frequency", "hub", "moment"], group=["moment"])
