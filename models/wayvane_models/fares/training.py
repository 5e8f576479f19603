"""Training, comparing and scoring: fit on the earlier days, test on the later ones, and refit on all."""

from dataclasses import replace
from datetime import datetime, time

import polars as pl

from wayvane_models.core import driver
from wayvane_models.core.report import as_details
from wayvane_models.core.selection import Choice, beside_baseline, choose, joined_losses
from wayvane_models.errors import TrainingError
from wayvane_models.fares.calibration import Bands
from wayvane_models.fares.comparisons import comparisons
from wayvane_models.fares.data.cases import Cases, sample_cases
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import Prices, date_of, day_number
from wayvane_models.fares.method import BASELINE, Method
from wayvane_models.fares.model import Model
from wayvane_models.fares.report import WEEK, beside_unchanged, by_day_ahead, losses_of
from wayvane_models.training import Options, Table, Trained

MAX_FITTED, MAX_TESTED = 450_000, 120_000
MIN_FITTED, MIN_TESTED = 2000, 500
TESTED_SHARE, MAX_TESTED_DAYS = 0.25, 28


def train(history: FareHistory, options: Options | None = None) -> Trained[Model]:
    return driver.run(Trainer(history, options or Options()))


def compare(history: FareHistory, options: Options | None = None) -> list[Table]:
    """Every method, and those with which the papers compare theirs."""
    options = options or Options()
    trainer = Trainer(history, replace(options, methods=[*options.methods, *Method.all()]))
    trainer.backtest()
    if len(trainer.forecasts) == 1:
        raise TrainingError(trainer.notes[0])
    overall, *_ = trainer.report(trainer.tried.choice)
    return [overall, *comparisons(trainer.past, trainer.tested, trainer.forecasts, options)]


def score(model: Model, history: FareHistory, since: datetime) -> pl.DataFrame:
    """The model's `ERRORS` in forecasts from a day on."""
    cases = sample_cases(history.quotes, day_number(since.date()), max(history.days, default=0), MAX_TESTED)
    losses = (losses_of(name, cases, model.forecast(cases, name)) for name in {model.choice.method, BASELINE})
    return beside_baseline(joined_losses(losses), model.choice)


class Trainer:
    subject, baseline = "Fares", BASELINE
    untested: str | None = None

    def __init__(self, history: FareHistory, options: Options) -> None:
        options.check(Method.all())
        if not (days := history.days):
            raise TrainingError("There are no fares to train on.")
        self.history, self.options, self.notes = history, options, list[str]()
        self.through = datetime.combine(date_of(days[-1]), time())
        self.split = history.day_before_last(TESTED_SHARE, MAX_TESTED_DAYS)
        """The last day whose quotes are fitted, and the first from which forecasts are tested."""
        self.past = sample_cases(history.quotes, days[0], self.split, MAX_FITTED * 2 // 3, options.seed)
        self.tested = sample_cases(history.quotes, self.split, days[-1], MAX_TESTED, options.seed)

    def backtest(self) -> pl.DataFrame:
        """A method with a narrow scope is judged with the best of the others filling its gaps, as it is served."""
        methods = self._fitted(
            list(filter(self._can_test, Method.tried(self.options.methods))), self.past, "Backtesting"
        )
        bands = {name: Bands.fit(each, self.tested[each.covers(self.tested)]) for name, each in methods.items()}
        self.tried, self.forecasts = Model(methods=methods, bands=bands), dict[str, Prices]()
        self.forecasts |= {name: self.tried.forecast(self.tested, name) for name in methods if not methods[name].scope}
        self.tried = replace(self.tried, fallback=choose(self._losses(), BASELINE).method)
        self.forecasts |= {name: self.tried.forecast(self.tested, name) for name in methods if methods[name].scope}
        return self._losses()

    def refit(self, choice: Choice) -> Model:
        days = self.history.days
        cases = sample_cases(self.history.quotes, days[0], days[-1], MAX_FITTED, self.options.seed)
        methods = self._fitted([type(each) for each in self.tried.methods.values()], cases, "Fitting")
        bands = self.tried.bands if len(methods) > 1 else {BASELINE: Bands.fit(methods[BASELINE], cases)}
        return Model(choice, methods, bands, self.tried.fallback)

    def report(self, choice: Choice) -> list[Table]:
        if not len(self.tested):
            return []
        tested = f"{len(self.tested):,} forecasts from {date_of(self.split)} on"
        title = f"Fares: error relative to unchanged, by lead, in {tested}"
        soon, shown = self.tested.lead <= WEEK, dict(self.forecasts)
        for name, method in self.tried.methods.items():
            for part, member in method.members().items():
                alone = replace(self.tried, methods=self.tried.methods | {name: member})
                shown[f"{name}: {part} alone"] = alone.forecast(self.tested, name)
        by_day = by_day_ahead(self.tested[soon], {name: prices[soon, 1] for name, prices in shown.items()})
        return [beside_unchanged(title, self.tested, shown), *as_details(by_day)]

    def _can_test(self, method: type[Method]) -> bool:
        fitted, tested = (method.covers(cases).sum() for cases in (self.past, self.tested))
        if method.is_baseline or (fitted >= MIN_FITTED and tested >= MIN_TESTED):
            return True
        self.notes.append(
            f"Too little history for {method.name}: it needs {MIN_FITTED:,} pairs of quotes of one departure to "
            f"learn from and {MIN_TESTED} later ones to be tested on, and has {fitted:,} and {tested:,}."
        )
        return False

    def _fitted(self, methods: list[type[Method]], cases: Cases, step: str) -> dict[str, Method]:
        fitted = {}
        for done, method in enumerate(methods, 1):
            fitted[method.name] = method.fit(cases[method.covers(cases)], self.options.seed)
            self.options.progress(f"{step} the forecasts", done / len(methods))
        return fitted

    def _losses(self) -> pl.DataFrame:
        return joined_losses(losses_of(name, self.tested, prices) for name, prices in self.forecasts.items())
