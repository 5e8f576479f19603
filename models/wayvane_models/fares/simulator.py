"""Simulated fares, for the demo, tests and speed benchmarks. No accuracy figure comes from them.

Each departure's demand drifts, and its price is the nearest of a few fixed levels. A departure's path depends only
on the seed, its flight and its date, so a simulation that runs on to a later day agrees with an earlier one.
"""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from wayvane_models.calendars import holidays_in
from wayvane_models.fares.data.keys import day_number

LEVELS = np.array([0.4, 0.47, 0.55, 0.64, 0.75, 0.87, 1, 1.15, 1.33, 1.55, 1.8, 2.1, 2.5])
WEEKDAY_DEMAND = (0.05, -0.12, -0.1, 0, 0.16, -0.05, 0.14)


class Service(NamedTuple):
    origin: str
    destination: str
    flight_number: str
    departure_time: str
    usual_price: float
    currency: str = "CNY"
    country: str = "CN"


SERVICES = (
    Service("PEK", "SHA", "CA1831", "07:30", 1050),
    Service("PEK", "SHA", "CA1557", "11:30", 1200),
    Service("PEK", "SHA", "MU5104", "09:00", 1120),
    Service("PKX", "PVG", "CZ8879", "12:00", 860),
    Service("SHA", "PEK", "CA1858", "07:45", 1080),
    Service("CAN", "CTU", "CZ3401", "08:00", 920),
    Service("LHR", "BCN", "BA478", "10:55", 110, "GBP", "GB"),
    Service("LGW", "BCN", "VY7821", "15:20", 70, "GBP", "GB"),
)


def simulate_fares(
    today: date, days: int = 63, services: Sequence[Service] = SERVICES, furthest: int = 45, seed: int = 0
) -> pl.DataFrame:
    """Quotes of the `days` days up to today, for departures up to `furthest` days after each."""
    departures = [today + timedelta(n) for n in range(2 - days, furthest + 1)]
    leads = np.arange(furthest, 0, -1)
    paths = [_paths(service, departures, leads, [seed, number]) for number, service in enumerate(services)]
    departure = np.array(departures, "datetime64[D]").repeat(len(leads))
    grid = pl.DataFrame({"departure_date": departure, "query_date": departure - np.tile(leads, len(departures))})
    names = pl.DataFrame(services, orient="row", schema=Service._fields).drop("usual_price", "country")
    quotes = names.join(grid, how="cross", maintain_order="left_right")
    quotes = quotes.with_columns(price=pl.Series(np.ravel(paths), nan_to_null=True))
    seen = pl.col("query_date").is_between(today - timedelta(days - 1), today)
    return quotes.filter(seen).with_columns(sold_out=pl.col("price").is_null())


def _paths(service: Service, departures: list[date], leads: np.ndarray, seed: list[int]) -> np.ndarray:
    """A row of prices for each departure, NaN once it has sold out."""
    draws = np.array(
        [np.random.default_rng([*seed, day.toordinal()]).normal(size=(2, len(leads))) for day in departures]
    )
    demand = np.array([_demand(day, service.country) for day in departures])
    season = 0.08 * np.sin(np.array([day_number(day) for day in departures]) / 17)
    expected = (demand + season)[:, None] + 0.55 * np.exp(-leads / 4) - 0.1 * np.exp(-(((leads - 22) / 10) ** 2)) - 0.15
    prices, surprise, sold_out = np.empty(expected.shape), 0.2 * draws[:, 0, 0], np.zeros(len(departures), bool)
    for step, lead in enumerate(leads):
        surprise = 0.8 * surprise + 0.13 * draws[:, 0, step]
        level = np.abs(np.log(LEVELS) - (expected[:, step] + surprise)[:, None]).argmin(1)
        repriced = (draws[:, 1, step] > (0.4 if lead > 7 else -0.5)) | (step == 0)
        prices[:, step] = np.where(repriced, (service.usual_price * LEVELS[level]).round(), prices[:, step - 1])
        sold_out |= (lead <= 6) & (demand + surprise > 0.55)
        prices[sold_out, step] = np.nan
    return prices


def _demand(day: date, country: str) -> float:
    near = (day + timedelta(offset) for offset in (-1, 0, 1))
    return WEEKDAY_DEMAND[day.weekday()] + 0.25 * any(each in holidays_in(country, each.year) for each in near)
