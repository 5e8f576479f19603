"""A policy, with the margins at which its backtest supports waiting."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from wayvane_models.advice import report as scoring
from wayvane_models.advice.episodes import Waits
from wayvane_models.advice.policy import Outlook, Policy
from wayvane_models.advice.report import Record
from wayvane_models.core.selection import is_significant
from wayvane_models.fares.data.history import FareHistory, date_of
from wayvane_models.fares.data.keys import departure_of
from wayvane_models.runtime.onnx_model import OnnxModel
from wayvane_models.training import Options, Table

Caution = Literal["low", "normal", "high"]
MARGINS = np.array([0.02, 0.03, 0.045, 0.06, 0.08, 0.11, 0.15])
MAX_PAYING_MORE: dict[Caution, float] = {"normal": 0.07, "high": 0.02}
MAX_CHOICES, MIN_FITTED, MIN_TESTED = 150_000, 2000, 500
TESTED_SHARE, MAX_TESTED_DAYS = 0.3, 45


class Threshold(NamedTuple):
    margin: float | None
    """The share of the price that waiting must be expected to save. None: always buy."""
    record: Record

    def waits(self, saving: Any) -> Any:
        return saving > (np.inf if self.margin is None else self.margin)


@dataclass(frozen=True)
class Adviser:
    policy: Policy | None = None
    """None if there was too little history."""
    thresholds: dict[Caution, Threshold] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / "advice.json").exists():
            return cls()
        thresholds = json.loads((folder / "advice.json").read_text())
        return cls(
            Policy(OnnxModel.load(folder / "advice.onnx")),
            {name: Threshold(**each) for name, each in thresholds.items()},
        )

    def save(self, folder: Path) -> None:
        if self.policy:
            self.policy.network.save(folder / "advice.onnx")
            (folder / "advice.json").write_text(
                json.dumps({name: each._asdict() for name, each in self.thresholds.items()})
            )


def backtest(history: FareHistory, options: Options) -> tuple[Adviser, list[Table], list[str]]:
    """The adviser as fitted on the earlier days, its report on the later ones, and notes for the user."""
    day, days = history.day_before_last(TESTED_SHARE, MAX_TESTED_DAYS), history.days
    past = Waits.sample(history.quotes, days[0], day, MAX_CHOICES, options.seed)
    tested = Waits.sample(history.quotes, day, days[-1], MAX_CHOICES, options.seed)
    if len(past.choices) < MIN_FITTED or len(tested.choices) < MIN_TESTED:
        note = (
            f"The advice is always to buy: it needs {MIN_FITTED:,} quotes that were followed up to learn from and "
            f"{MIN_TESTED} later ones to be tested on, and has {len(past.choices):,} and {len(tested.choices):,}."
        )
        return Adviser(), [], [note]
    options.progress("Backtesting the advice", 0)
    policy = Policy.fit(past, options.seed)
    outlook = policy.outlook(tested.choices)
    thresholds: dict[Caution, Threshold] = {"low": Threshold(0, scoring.record_of(tested, outlook.saving > 0))}
    thresholds |= {caution: _threshold(tested, outlook, most) for caution, most in MAX_PAYING_MORE.items()}
    options.progress("Backtesting the advice", 1)

    title = f"Advice: {len(tested.choices):,} travellers from {date_of(day)} on"
    records = {f"advice, {caution} caution": threshold.record for caution, threshold in thresholds.items()}
    margin = thresholds["normal"].margin
    tables = [
        scoring.beside_fixed_days(title, tested, records),
        scoring.calibration(tested, outlook, outlook.saving > (margin or MARGINS[0])),
    ]
    notes = [] if margin else ["By default the advice is to buy, because waiting did not clearly pay in the backtest."]
    return Adviser(policy, thresholds), tables, notes


def train(history: FareHistory, options: Options) -> tuple[Adviser, list[Table], list[str]]:
    tried, tables, notes = backtest(history, options)
    if tried.policy is None:
        return tried, tables, notes
    options.progress("Fitting the advice", 0)
    waits = Waits.sample(history.quotes, history.days[0], history.days[-1], MAX_CHOICES, options.seed)
    adviser = Adviser(Policy.fit(waits, options.seed), tried.thresholds)
    options.progress("Fitting the advice", 1)
    return adviser, tables, notes


def _threshold(tested: Waits, outlook: Outlook, most_paying_more: float) -> Threshold:
    """Of the margins at which waiting paid and few paid more, the best if losses count double."""
    best, worth = Threshold(None, scoring.record_of(tested, np.zeros(len(tested.choices), bool))), 0.0
    for margin in MARGINS.tolist():
        waiting = outlook.saving > margin
        record, gains = scoring.record_of(tested, waiting), tested.episodes.offered - scoring.paid(tested, waiting)
        paid = record["paid_more"] <= most_paying_more and is_significant(gains, departure_of(tested.choices.keys))
        if paid and (felt := gains.sum() + gains[gains < 0].sum()) > worth:
            best, worth = Threshold(margin, record), felt
    return best
