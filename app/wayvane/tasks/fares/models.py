"""One artifact holds the forecaster and the adviser, which are trained together."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from wayvane.tasks.task import Context
from wayvane_models.advice import training as adviser
from wayvane_models.advice.price_level import standing_of
from wayvane_models.advice.training import Adviser
from wayvane_models.fares import training
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import last_days, series_of
from wayvane_models.fares.model import Forecaster
from wayvane_models.training import Options, Table, Trained, as_details


@dataclass(frozen=True)
class FareModels:
    forecaster: Forecaster
    adviser: Adviser

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Forecaster.load(folder), Adviser.load(folder))

    def save(self, folder: Path) -> None:
        self.forecaster.save(folder)
        self.adviser.save(folder)


FareContext = Context[FareHistory, FareModels]


def train(history: FareHistory, options: Options) -> Trained[FareModels]:
    fares = training.train(history, options)
    advice, report, notes = adviser.train(history, options)
    models = FareModels(fares.model, advice)
    return Trained(
        models,
        fares.method,
        fares.through,
        fares.errors,
        fares.report + report[:1] + as_details(report[1:]),
        fares.notes + notes,
    )


def backtest(history: FareHistory, options: Options) -> list[Table]:
    return training.backtest(history, options) + adviser.backtest(history, options)[1]


def warm_up(models: FareModels, history: FareHistory) -> None:
    quotes = history.quotes
    for record in np.flatnonzero(quotes.price > 0)[:1]:
        cases, key = Cases.of_records(quotes, np.array([record]), np.ones(1, int)), int(quotes.keys[record])
        models.forecaster.forecast(cases)
        standing_of(1, quotes, [series_of(key)], key)
        last_days(quotes.index, key, 1)
