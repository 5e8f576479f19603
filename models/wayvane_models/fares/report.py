"""Errors of fare forecasts. Prices are divided by their series' median, so that routes and currencies weigh alike."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from wayvane_models.core.report import share
from wayvane_models.core.selection import as_losses
from wayvane_models.fares.data.cases import NEAR_LEAD, Cases
from wayvane_models.fares.data.keys import Prices, day_of, departure_of
from wayvane_models.training import Row, Table

WEEK = 7


def errors_of(cases: Cases, forecast: Prices) -> Prices:
    return np.abs(forecast - cases.outcomes()) / cases.scale


def losses_of(method: str, cases: Cases, forecasts: Prices) -> pl.DataFrame:
    """In the schema `LOSSES`. The forecasts of one departure date err together."""
    rows = {"key": cases.keys, "ahead": cases.ahead, "age": cases.ages, "departure": departure_of(cases.keys)}
    frame = pl.DataFrame(rows | {"moment": day_of(cases.keys), "error": errors_of(cases, forecasts[:, 1])})
    frame = frame.with_columns(pl.col("moment").cast(pl.Date), method=pl.lit(method), forecasts=1)
    return as_losses(frame, case=["key", "ahead", "age"], group=["departure"])


def beside_unchanged(title: str, cases: Cases, forecasts: Mapping[str, Prices]) -> Table:
    """Each forecast has a row of p10, p50 and p90 for each case."""
    actual, baseline = cases.outcomes(), errors_of(cases, cases.prices)
    near = cases.lead <= NEAR_LEAD
    leads = {"next week": cases.lead <= WEEK, f"to {NEAR_LEAD} days": near, "further out": ~near}
    rows: list[Row] = []
    for name, (low, middle, high) in ((name, prices.T) for name, prices in forecasts.items()):
        errors = errors_of(cases, middle)
        ratios = {lead: share(errors[chosen], baseline[chosen]) for lead, chosen in leads.items()}
        rows.append({"method": name, **ratios, "80% band covers": float(((low <= actual) & (actual <= high)).mean())})
    return Table(title, rows)


def by_day_ahead(cases: Cases, forecasts: Mapping[str, Prices]) -> list[Table]:
    """MAE and MAPE, as the `dc-airfare` paper gives them. Each forecast has one price for each case."""
    if not len(cases):
        return []
    days = {"all": cases.ahead > 0} | {f"day {day}": cases.ahead == day for day in np.unique(cases.ahead)}
    measures = {"MAE, in % of each series' median fare": cases.scale, "MAPE, in %": cases.outcomes()}
    misses = {name: 100 * np.abs(prices - cases.outcomes()) for name, prices in forecasts.items()}
    return [
        Table(
            f"Next week's departures by day ahead: {measure} ({len(cases):,} forecasts)",
            [
                {"method": name} | {day: float((miss / unit)[chosen].mean()) for day, chosen in days.items()}
                for name, miss in misses.items()
            ],
        )
        for measure, unit in measures.items()
    ]
