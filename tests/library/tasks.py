"""Each task on a little simulated data, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from types import ModuleType

import polars as pl

from tests.cards.cities import MONTHS, months
from tests.delay.airline import FIRST_DAY, KEY, WEEK, known_at, noon
from tests.flow.hubs import monthly, rows
from wayvane_models import advice, cards, delay, fares, flow
from wayvane_models.fares.simulator import SERVICES
from wayvane_models.training import Options


@dataclass
class Task:
    library: ModuleType
    rows: pl.DataFrame
    moment: date
    known: Callable
    """The rows as they were at the moment."""
    predict: Callable
    """A table for all that can be asked at the moment."""
    predict_one: Callable
    """A part of that table, asked alone, and the filter that finds it there."""
    settings: dict = field(default_factory=dict)

    @property
    def name(self):
        return self.library.__name__.rpartition(".")[2]

    @property
    def methods(self):
        return [name for name in self.library.METHODS if name != "chronos"]

    def train(self, rows):
        return self.library.train(self.library.History(rows), Options(self.methods, seed=3, settings=self.settings))

    @cached_property
    def history(self):
        return self.library.History(self.rows)

    @cached_property
    def trained(self):
        return self.train(self.rows)


DAY, MOMENT = date(2026, 10, 30), noon(FIRST_DAY + timedelta(5))
QUOTES = fares.simulate_fares(DAY + timedelta(7), days=45, services=SERVICES[:4], furthest=16)
FLIGHT = {"origin": "PEK", "destination": "SHA", "flight_number": "MU5104"}
ASKED = WEEK.filter(pl.col("due").is_between(MOMENT - timedelta(hours=2), MOMENT + timedelta(1))).select(KEY)
COUNTS = pl.concat(rows(monthly(60, seed=n), "1mo", datetime(2018, 1, 1), f"Hub {n}") for n in range(3))


def fare_task(library, verb):
    return Task(
        library,
        QUOTES,
        DAY,
        lambda quotes: quotes.filter(pl.col("query_date") <= DAY),
        lambda model, history, method: verb(model, history, DAY, method=method),
        lambda model, history, method: (verb(model, history, DAY, method=method, **FLIGHT), pl.col("flight") == "5104"),
    )


TASKS = [
    fare_task(fares, fares.forecast),
    fare_task(advice, advice.advise),
    Task(
        delay,
        WEEK,
        MOMENT,
        lambda flights: known_at(flights, MOMENT),
        lambda model, history, method: delay.grade(model, history, ASKED, MOMENT, method),
        lambda model, history, method: (
            delay.grade(model, history, ASKED[7], MOMENT, method),
            pl.int_range(pl.len()) == 7,
        ),
        {"population": 3, "iterations": 0},
    ),
    Task(
        flow,
        COUNTS,
        date(2021, 12, 1),
        lambda counts: counts.filter(pl.col("timestamp") <= date(2021, 12, 1)),
        lambda model, history, method: flow.forecast(model, history, 6, as_of="2021-12-01", method=method),
        lambda model, history, method: (
            flow.forecast(model, history, 6, hubs="Hub 1", as_of="2021-12-01", method=method),
            pl.col("hub") == "Hub 1",
        ),
        {"chronos": "off"},
    ),
    Task(
        cards,
        months(30).remove(period=MONTHS.start(26)),
        MONTHS.start(26),
        lambda matrices: matrices.filter(pl.col("period") < MONTHS.start(26)),
        lambda model, history, method: cards.estimate(model, history, MONTHS.start(26), method=method),
        lambda model, history, method: (cards.estimate(model, history, "2022-03-31", method=method), True),
    ),
]
