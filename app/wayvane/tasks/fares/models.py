"""One artifact holds the forecasts' model and the advice's, which are trained together."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Self

import polars as pl

from wayvane.tasks.task import Context
from wayvane_models import advice, fares
from wayvane_models.training import Options, Table, Trained


@dataclass(frozen=True)
class FareModels:
    forecasts: fares.Model
    advice: advice.Model

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(fares.Model.load(folder), advice.Model.load(folder))

    def save(self, folder: Path) -> None:
        self.forecasts.save(folder)
        self.advice.save(folder)


FareContext = Context[fares.History, FareModels]
UNTRAINED = FareModels(fares.Model(), advice.Model())


def models_of(context: FareContext) -> FareModels:
    """Until a version is live, the baselines answer."""
    return context.model or UNTRAINED


def train(history: fares.History, options: Options) -> Trained[FareModels]:
    first, second = fares.train(history, options), advice.train(history, replace(options, methods=()))
    models, report, notes = (
        FareModels(first.model, second.model),
        first.report + second.report,
        first.notes + second.notes,
    )
    return Trained(models, first.method, first.through, first.errors, report, notes, second.errors)


def compare(history: fares.History, options: Options) -> list[Table]:
    return fares.compare(history, options) + advice.compare(history, replace(options, methods=()))


def score_advice(models: FareModels, history: fares.History, since: datetime) -> pl.DataFrame:
    return advice.score(models.advice, history, since)


def track_advice(models: FareModels, history: fares.History, since: datetime) -> advice.Results:
    return advice.track(models.advice, history, since)


def warm_up(models: FareModels | None, history: fares.History) -> None:
    """Answers about a few simulated quotes, to load the compiled code."""
    today, models = date(2020, 1, 31), models or UNTRAINED
    quotes = fares.simulate_fares(today, days=5, furthest=9)
    for origin in ("PEK", "BJS"):
        history, search = fares.History(quotes), fares.Search(origin, ["SHA", "PVG"])
        fares.predict(models.forecasts, history, [fares.Query(search, today)])
        advice.predict(models.advice, history, [advice.Query(search, today, date(2020, 2, 8), price=900)])
