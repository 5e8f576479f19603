"""Advice as a table, for notebooks."""

from datetime import date

import polars as pl

from wayvane_models.advice.training import Adviser, Caution
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.predict import described, quoted_on


def advise(adviser: Adviser, history: FareHistory, as_of: date, caution: Caution = "normal") -> pl.DataFrame:
    """A row for each flight's departure that was quoted on `as_of` and can still be waited for, until its eve."""
    cases = quoted_on(history, as_of)
    cases = cases[cases.ahead > 0]
    table = described(history, cases)
    if adviser.policy is None or not len(cases):
        return table.with_columns(wait=False)
    outlook = adviser.policy.outlook(cases)
    return table.with_columns(
        wait=adviser.thresholds[caution].waits(outlook.saving),
        expected_saving=outlook.saving * cases.prices,
        drop_probability=outlook.drop_probability,
        loss_probability=outlook.loss_probability,
    )
