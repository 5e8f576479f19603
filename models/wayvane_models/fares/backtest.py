"""Cross-validation for a notebook."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from wayvane_models.core.backtest import FOLDS, Backtest, cross_validate
from wayvane_models.core.frames import When, as_day
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import Prices, date_of, day_number
from wayvane_models.fares.method import BASELINE
from wayvane_models.fares.model import Model
from wayvane_models.fares.predict import forecast_tables
from wayvane_models.fares.training import train
from wayvane_models.training import Options


def backtest(
    history: FareHistory,
    options: Options | None = None,
    *,
    horizon: int = 7,
    cutoffs: Sequence[When] = (),
    refit: bool = False,
) -> Backtest:
    """Forecasts every flight from each cut-off, `horizon` days ahead. The error is a share of the starting price."""

    def fold(model: Model, cutoff: date, method: str | None) -> pl.DataFrame:
        tables = [
            table.with_columns(actual=pl.Series(cases.per_source(_quoted) if len(cases) else [], dtype=pl.Float64))
            for table, cases in forecast_tables(model, history, cutoff, horizon, method, {})
        ]
        table = pl.concat(tables).drop_nans("actual")
        return table.with_columns(error=(pl.col("p50") - pl.col("actual")).abs() / pl.col("price"))

    return cross_validate(
        [as_day(each, "A cut-off") for each in cutoffs] or last_cutoffs(history, horizon),
        lambda cutoff: train(history.until(day_number(cutoff)), options).model,
        fold,
        [BASELINE, *(options.methods if options else ())],
        refit=refit,
        as_pandas=history.is_pandas,
    )


def last_cutoffs(history: FareHistory, horizon: int) -> list[date]:
    days = (last - horizon * fold for last in history.days[-1:] for fold in range(1, FOLDS + 1))
    return [date_of(day) for day in days if day >= history.days[0]]


def _quoted(cases: Cases) -> Prices:
    outcomes = cases.outcomes()
    return np.where(outcomes > 0, outcomes, np.nan)
