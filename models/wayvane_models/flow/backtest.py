"""Cross-validation for a notebook."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import polars as pl

from wayvane_models.core.backtest import FOLDS, Backtest, cross_validate
from wayvane_models.core.frames import When
from wayvane_models.errors import InputError
from wayvane_models.flow.data.history import History
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.method import BASELINE
from wayvane_models.flow.model import Model
from wayvane_models.flow.predict import Query, end_of, forecast_table
from wayvane_models.flow.training import train
from wayvane_models.training import Options


def backtest(
    history: History,
    options: Options | None = None,
    *,
    horizon: int | None = None,
    cutoffs: Sequence[When] = (),
    refit: bool = False,
    levels: Sequence[float] = (80, 95),
) -> Backtest:
    """Forecasts every hub from each cut-off, the last time that is known. By default they are a horizon apart."""
    actual = history.table().rename({"passengers": "actual"})

    def fold(model: Model, cutoff: datetime, method: str | None) -> pl.DataFrame:
        table = forecast_table(model, history, None, Query(horizon, method, cutoff), levels)
        table = table.join(actual, on=["hub", "timestamp"], maintain_order="left")
        return history.zoned(table.with_columns(error=(pl.col("passengers") - pl.col("actual")).abs()))

    return cross_validate(
        [end_of(each) for each in cutoffs] or _last_cutoffs(history, horizon),
        lambda cutoff: train(history.until(cutoff), options).model,
        fold,
        [BASELINE, *(options.methods if options else ())],
        refit=refit,
        as_pandas=history.is_pandas,
    )


def _last_cutoffs(history: History, horizon: int | None) -> list[datetime]:
    if not (groups := history.by_frequency()[0]):
        raise InputError("No hub has enough counts to be backtested.")
    most_hubs: list[Series] = max(groups.values(), key=len)
    longest = max(most_hubs, key=len)
    steps = np.flatnonzero(longest.is_open(np.arange(len(longest))))
    places = len(steps) - 1 - (horizon or longest.frequency.horizon) * np.arange(1, FOLDS + 1)
    return longest.times(steps[places[places > 0]]).tolist()
