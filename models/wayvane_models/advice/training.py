"""Training, comparing and scoring. A traveller's error is what they paid above the lowest price on offer."""

from datetime import datetime, time

import numpy as np
import polars as pl

from wayvane_models.advice import report
from wayvane_models.advice.episodes import Waits
from wayvane_models.advice.method import BASELINE, Method, Outlook
from wayvane_models.advice.model import Caution, Model, Threshold, is_worth_waiting
from wayvane_models.advice.report import Results
from wayvane_models.core import driver
from wayvane_models.core.report import as_details
from wayvane_models.core.selection import Choice, beside_baseline, is_significant, joined_losses
from wayvane_models.errors import TrainingError
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import date_of, day_number, day_of, departure_of
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.training import Options, Table, Trained

MARGINS = np.array([0.01, 0.02, 0.03, 0.045, 0.06, 0.08, 0.11, 0.15])
MAX_PAYING_MORE: dict[Caution, float] = {"normal": 0.07, "high": 0.02}
MAX_CHOICES, MIN_FITTED, MIN_TESTED = 150_000, 2000, 500
FEW_DATES, KEPT_RANGE = 10, (0.3, 1.3)
TESTED_SHARE, MAX_TESTED_DAYS, MIN_THIN_DAYS = 0.3, 45, 14


def train(history: FareHistory, options: Options | None = None) -> Trained[Model]:
    return driver.run(Trainer(history, options or Options()))


def compare(history: FareHistory, options: Options | None = None) -> list[Table]:
    """Each caution beside buying at once and on the best fixed day. Empty if there is too little history."""
    trainer = Trainer(history, options or Options())
    trainer.backtest()
    return trainer.tables()


def score(model: Model, history: FareHistory, since: datetime) -> pl.DataFrame:
    """The model's `ERRORS` for travellers from a day on, at normal caution."""
    waits = _waits_since(history, since)
    waiting = {BASELINE: np.zeros(len(waits.choices), bool)}
    if (name := model.choice.method) != BASELINE:
        waiting[name] = model.thresholds[name]["normal"].waits(model.method().outlook(waits.choices))
    return beside_baseline(joined_losses(report.losses_of(waits, *each) for each in waiting.items()), model.choice)


def track(model: Model, history: FareHistory, since: datetime) -> Results:
    """What following the advice from a day on has saved and lost, beside what it said it would."""
    waits, name = _waits_since(history, since), model.choice.method
    if name == BASELINE:
        return report.results_of(waits, nobody := np.zeros(len(waits.choices), bool), nobody, nobody)
    outlook, threshold = model.method().outlook(waits.choices), model.thresholds[name]["normal"]
    return report.results_of(waits, threshold.waits(outlook), *threshold.stated(outlook))


def _waits_since(history: FareHistory, since: datetime) -> Waits:
    return Waits.sample(history.quotes, day_number(since.date()), max(history.days, default=0), MAX_CHOICES)


class Trainer:
    subject, baseline = "Travellers", BASELINE
    untested: str | None = None

    def __init__(self, history: FareHistory, options: Options) -> None:
        options.check(Method.all())
        if not (days := history.days):
            raise TrainingError("There are no fares to train on.")
        self.history, self.options, self.notes = history, options, list[str]()
        self.through, self.split = (
            datetime.combine(date_of(days[-1]), time()),
            history.day_before_last(TESTED_SHARE, MAX_TESTED_DAYS),
        )
        self.past = Waits.sample(history.quotes, days[0], self.split, MAX_CHOICES, options.seed)
        self.tested = Waits.sample(history.quotes, self.split, days[-1], MAX_CHOICES, options.seed)
        self.methods = [method for method in Method.tried(options.methods) if not method.is_baseline]
        if (fitted := len(self.past.choices)) < MIN_FITTED or len(self.tested.choices) < MIN_TESTED:
            self.methods = []
            self.notes.append(
                f"The advice needs {MIN_FITTED:,} quotes that were followed up to learn from and {MIN_TESTED} later "
                f"ones to be tested on, and has {fitted:,} and {len(self.tested.choices):,}."
            )

    def backtest(self) -> pl.DataFrame:
        fitted = self._fitted(self.past, "Backtesting")
        self.outlooks = {name: method.outlook(self.tested.choices) for name, method in fitted.items()}
        # In a thin log most of a wait is bridged, and a short test holds only the departures that were searched most.
        is_evidence = self.history.days[-1] - self.split >= MIN_THIN_DAYS or not _is_thin(
            self.history.quotes, self.split
        )
        self.thresholds = {
            name: _thresholds(self.tested, outlook, is_evidence) for name, outlook in self.outlooks.items()
        }
        waiting = {name: self.thresholds[name]["normal"].waits(each) for name, each in self.outlooks.items()}
        waiting[BASELINE] = np.zeros(len(self.tested.choices), bool)
        return joined_losses(report.losses_of(self.tested, *each) for each in waiting.items())

    def refit(self, choice: Choice) -> Model:
        days = self.history.days
        waits = Waits.sample(self.history.quotes, days[0], days[-1], MAX_CHOICES, self.options.seed)
        return Model(choice, self._fitted(waits, "Fitting"), self.thresholds)

    def report(self, choice: Choice) -> list[Table]:
        tables = self.tables()
        return tables[:1] + as_details(tables[1:])

    def tables(self) -> list[Table]:
        records = {
            f"{name}, {caution} caution": threshold.record
            for name, thresholds in self.thresholds.items()
            for caution, threshold in thresholds.items()
        }
        title = f"Advice: {len(self.tested.choices):,} travellers from {date_of(self.split)} on"
        tables = [report.beside_fixed_days(title, self.tested, records)] if records else []
        for name, outlook in self.outlooks.items():
            margin = self.thresholds[name]["normal"].margin or MARGINS[0]
            tables.append(report.calibration(self.tested, outlook, is_worth_waiting(outlook, margin)))
        return tables

    def _fitted(self, waits: Waits, step: str) -> dict[str, Method]:
        fitted = {}
        for done, method in enumerate(self.methods):
            self.options.progress(f"{step} the advice", done / len(self.methods))
            fitted[method.name] = method.fit(waits, self.options.seed)
        self.options.progress(f"{step} the advice", 1)
        return fitted


def _thresholds(tested: Waits, outlook: Outlook, is_evidence: bool) -> dict[Caution, Threshold]:
    cautious = {
        caution: _threshold(tested, outlook, most) if is_evidence else _at_margin(tested, outlook, None)
        for caution, most in MAX_PAYING_MORE.items()
    }
    return {"low": _at_margin(tested, outlook, 0), **cautious}


def _is_thin(quotes: Quotes, since: int) -> bool:
    """Whether most quotes are not followed by another on the next day."""
    keys = quotes.keys[(day_of(quotes.keys) >= since) & (quotes.price > 0) & (quotes.records["age"] == 0)]
    return bool(len(keys) and np.isin(keys + 1, keys).mean() < 0.5)


def _threshold(tested: Waits, outlook: Outlook, max_paying_more: float) -> Threshold:
    """Of the margins at which waiting paid and few paid more, the best if losses count half as much again."""
    best, worth = None, 0.0
    for margin in MARGINS.tolist():
        gains = tested.episodes.offered - report.paid(tested, waiting := is_worth_waiting(outlook, margin))
        is_better = (felt := gains.sum() + gains[gains < 0].sum() / 2) > worth
        if (
            is_better
            and report.record_of(tested, waiting)["paid_more"] <= max_paying_more
            and is_significant(gains, departure_of(tested.choices.keys))
        ):
            best, worth = margin, felt
    return _at_margin(tested, outlook, best)


def _at_margin(tested: Waits, outlook: Outlook, margin: float | None) -> Threshold:
    """A correction from few departure dates is trusted only in part."""
    waiting = is_worth_waiting(outlook, margin)
    if not waiting.any():
        return Threshold(margin, report.record_of(tested, waiting))
    found = report.results_of(tested, waiting, outlook.saving, outlook.loss_probability)
    trust = (dates := len(np.unique(departure_of(tested.choices.keys[waiting])))) / (dates + FEW_DATES)
    kept = np.clip(found["saving"] / max(found["stated_saving"], 1e-4), *KEPT_RANGE)
    extra_risk = found["paid_more"] - found["stated_paid_more"]
    return Threshold(margin, report.record_of(tested, waiting), float(1 + trust * (kept - 1)), trust * extra_risk)
