"""Errors of fare forecasts. Prices are divided by their series' median, so that routes and currencies weigh alike."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from wayvane_models.fares.data.cases import NEAR_LEAD, Cases, Prices
from wayvane_models.fares.data.keys import day_of
from wayvane_models.training import Row, Table, as_errors, share


def errors_of(cases: Cases, forecast: Prices) -> Prices:
    return np.abs(forecast - cases.outcomes()) / cases.scale


def errors_by_case(cases: Cases, forecast: Prices) -> pl.DataFrame:
    errors = {"error": errors_of(cases, forecast), "baseline": errors_of(cases, cases.prices)}
    rows = pl.DataFrame({"key": cases.keys, "ahead": cases.ahead, "moment": day_of(cases.keys)} | errors)
    return as_errors(rows.with_columns(pl.col("moment").cast(pl.Date), forecasts=1), ["key", "ahead"])


def beside_unchanged(title: str, cases: Cases, forecasts: Mapping[str, Prices]) -> Table:
    """Each forecast has a row of p10, p50 and p90 for each case."""
    actual, baseline = cases.outcomes(), errors_of(cases, cases.prices)
    near = cases.lead <= NEAR_LEAD
    leads = {"next week": cases.lead <= 7, f"to {NEAR_LEAD} days": near, "further out": ~near}
    rows: list[Row] = []
    for name, (low, middle, high) in ((name, prices.T) for name, prices in forecasts.items()):
        errors = errors_of(cases, middle)
        ratios = {lead: share(errors[chosen], baseline[chosen]) for lead, chosen in leads.items()}
        rows.append({"method": name, **ratios, "80% band covers": float(((low <= actual) & (actual <= high)).mean())})
    return Table(title, rows)


def by_day_ahead(cases: Cases, forecasts: Mapping[str, Prices]) -> list[Table]:
    """MAE and MAPE, as the `dc-airfare` paper gives them. Each forecast has one price for each case."""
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
