"""Cross-validation for a notebook."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from wayvane_models.core.backtest import FOLDS, Backtest, cross_validate
from wayvane_models.core.frames import When, as_moment
from wayvane_models.delay.data.flights import Event
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import NEVER, to_datetime, to_minutes
from wayvane_models.delay.method import BASELINE
from wayvane_models.delay.metrics import ranked_probability_score
from wayvane_models.delay.model import Model
from wayvane_models.delay.predict import grade
from wayvane_models.delay.training import train
from wayvane_models.training import Options

MINUTE = timedelta(minutes=1)


def backtest(
    history: History,
    options: Options | None = None,
    *,
    horizon: timedelta | int = 1,
    cutoffs: Sequence[When] = (),
    refit: bool = False,
    lead: timedelta = timedelta(hours=2),
    event: Event = "arrival",
) -> Backtest:
    """Grades each flight `lead` before its departure, for the `horizon` (in days) after each cut-off (in UTC).

    The error is the ranked probability score of the flights that arrived.
    """
    flights = (flights := history.flights.with_outcome(event))[flights.landed < NEVER]
    made, span = flights.due - lead // MINUTE, (timedelta(horizon) if isinstance(horizon, int) else horizon) // MINUTE

    def fold(model: Model, cutoff: datetime, method: str | None) -> pl.DataFrame:
        chosen = flights[(made >= to_minutes(cutoff)) & (made < to_minutes(cutoff) + span)]
        named = history.described(chosen)
        graded = pl.DataFrame(grade(model, history, named, lead, method, event=event))
        errors = ranked_probability_score(graded["probabilities"].to_numpy(), np.digitize(chosen.arr_delay, model.cuts))
        return named.hstack(graded.drop("actual_delay")).with_columns(actual=chosen.arr_delay, error=errors)

    moments = [to_minutes(as_moment(each, "A cut-off")) for each in cutoffs]
    return cross_validate(
        list(map(to_datetime, moments or made.max(initial=0) - span * np.arange(1, FOLDS + 1))),
        lambda cutoff: train(history.until(to_minutes(cutoff)), options).model,
        fold,
        [BASELINE, *(options.methods if options else ())],
        refit=refit,
        as_pandas=history.is_pandas,
    )
