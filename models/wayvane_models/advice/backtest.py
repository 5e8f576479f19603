"""Cross-validation for a notebook."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from wayvane_models.advice.episodes import Waits
from wayvane_models.advice.method import BASELINE
from wayvane_models.advice.model import Caution, Model
from wayvane_models.advice.report import paid
from wayvane_models.advice.training import MAX_CHOICES, train
from wayvane_models.core.backtest import Backtest, cross_validate
from wayvane_models.core.frames import When, as_day
from wayvane_models.fares.backtest import last_cutoffs
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import day_number, day_of, departure_of, series_of
from wayvane_models.fares.predict import named
from wayvane_models.training import Options


def backtest(
    history: FareHistory,
    options: Options | None = None,
    *,
    horizon: int = 14,
    cutoffs: Sequence[When] = (),
    refit: bool = False,
    caution: Caution = "normal",
) -> Backtest:
    """Follows travellers who arrive and must buy within `horizon` days after each cut-off.

    `actual` is what they paid, and the error how far that was above the lowest price, as a share of their first quote.
    """

    def fold(model: Model, cutoff: date, method: str | None) -> pl.DataFrame:
        waits = Waits.sample(history.quotes, day_number(cutoff), day_number(cutoff) + horizon, MAX_CHOICES)
        cases, name, waiting = waits.choices, model.adviser(method), np.zeros(len(waits.choices), bool)
        if name != BASELINE:
            waiting = model.thresholds[name][caution].waits(model.method(name).outlook(cases))
        offered, cost = waits.episodes.offered, paid(waits, waiting)
        days = {"departure_date": departure_of(cases.keys), "as_of": day_of(cases.keys)}
        days["buy_by"] = days["as_of"] + cases.ahead
        return named(history.quotes.labels)[series_of(cases.keys)].with_columns(
            *pl.DataFrame(days).cast(pl.Date),
            price=cases.prices,
            wait=waiting,
            actual=(cases.prices * cost / offered).round(2),
            error=(cost - np.fmin(offered, waits.episodes.lowest_to_come())) / offered,
        )

    return cross_validate(
        [as_day(each, "A cut-off") for each in cutoffs] or last_cutoffs(history, horizon),
        lambda cutoff: train(history.until(day_number(cutoff)), options).model,
        fold,
        [BASELINE, *(options.methods if options else ())],
        refit=refit,
        as_pandas=history.is_pandas,
    )
