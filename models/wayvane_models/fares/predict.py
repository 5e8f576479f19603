"""Forecasts as a table, for notebooks."""

from datetime import date

import numpy as np
import polars as pl

from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.history import FareHistory, day_number
from wayvane_models.fares.data.keys import day_of, departure_of, lead_of, series_of
from wayvane_models.fares.model import Forecaster

NAMES = ("origin", "destination", "airline", "flight", "cabin", "nights", "currency")


def forecast(forecaster: Forecaster, history: FareHistory, as_of: date, horizon_days: int = 7) -> pl.DataFrame:
    """A row for each flight's departure that was quoted on `as_of`, and each day ahead."""
    today = quoted_on(history, as_of)
    rows, ahead = np.nonzero(today.lead[:, None] > np.arange(horizon_days))
    cases = Cases(today.quotes, today.keys[rows], today.prices[rows], ahead + 1)
    bands = dict(zip(("p10", "p50", "p90"), forecaster.forecast(cases).T, strict=True))
    return described(history, cases).with_columns(
        date=pl.Series(day_of(cases.keys) + cases.ahead).cast(pl.Date), **bands
    )


def quoted_on(history: FareHistory, day: date) -> Cases:
    """The flights' quotes of a day, each looking ahead to the eve of its departure."""
    keys = history.quotes.keys
    chosen = (day_of(keys) == day_number(day)) & (series_of(keys) < len(history.flights)) & (history.quotes.price > 0)
    return Cases.of_records(history.quotes, np.flatnonzero(chosen), lead_of(keys[chosen]) - 1)


def described(history: FareHistory, cases: Cases) -> pl.DataFrame:
    flights = pl.DataFrame({name: [getattr(flight, name) for flight in history.flights] for name in NAMES})
    departures = pl.Series(departure_of(cases.keys)).cast(pl.Date)
    return flights[series_of(cases.keys)].with_columns(departure_date=departures, price=cases.prices)
