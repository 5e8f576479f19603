"""Cross-validation for a notebook."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from wayvane_models.cards.data.history import History
from wayvane_models.cards.model import BASELINE, GIVEN, Model
from wayvane_models.cards.predict import predict
from wayvane_models.cards.training import train
from wayvane_models.cards.trials import query_for
from wayvane_models.core.backtest import FOLDS, Backtest, cross_validate
from wayvane_models.core.frames import When, as_day
from wayvane_models.errors import InputError
from wayvane_models.training import Options


def backtest(
    history: History,
    options: Options | None = None,
    *,
    horizon: int = 1,
    cutoffs: Sequence[When] = (),
    refit: bool = False,
    given: str = "both",
) -> Backtest:
    """Estimates the cross-city cells of the `horizon` periods after each cut-off, from the matrices up to it.

    `given` says which of a period's totals are known: `both`, `issued` or `neither`.
    """
    if given not in GIVEN:
        raise InputError(f"given must be one of {', '.join(GIVEN)}, not {given!r}.")
    periods, stored = history.periods, history.matrix_periods

    def fit(cutoff: date) -> Model:
        return train(history.through(periods.number(cutoff), periods.number(cutoff)), options).model

    def fold(model: Model, cutoff: date, method: str | None) -> pl.DataFrame:
        latest, tables = periods.number(cutoff), []
        for target in stored[(stored > latest) & (stored <= latest + horizon)].tolist():
            found = predict(model, history.through(latest, target - 1), query_for(history, target, given), method)
            actual = pl.Series(np.ravel(history.matrix_of(target, found.cities)), nan_to_null=True)
            table = found.table().with_columns(actual=actual).filter(pl.col("issuer") != pl.col("city"))
            tables.append(table.with_columns(error=(pl.col("transactions") - pl.col("actual")).abs()))
        return pl.concat(tables) if tables else pl.DataFrame(schema={"error": pl.Float64})

    days = [as_day(each, "A cut-off") for each in cutoffs]
    days = days or [periods.start(period) for period in stored[::-horizon][1 : FOLDS + 1].tolist()]
    methods = [BASELINE, *(options.methods if options else ())]
    return cross_validate(days, fit, fold, methods, refit=refit, as_pandas=history.is_pandas)
