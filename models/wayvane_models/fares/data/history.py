"""All known fares: the flights' series, the lowest fares of their routes and airlines, and their names."""

import math
import sys
from bisect import bisect_right
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wayvane_models.core.frames import Frame, as_polars
from wayvane_models.fares.data.keys import day_of, key_of, series_of
from wayvane_models.fares.data.quotes import Label, Quotes
from wayvane_models.fares.data.records import NO_HOUR, Records
from wayvane_models.names.offers import identified
from wayvane_models.names.spelling import folded

LOOKBACK = 70
"""No answer reads a quote from more than this many days before it."""
EPOCH = date(1970, 1, 1)
ROUTE = ["origin", "destination", "cabin", "nights", "currency"]
GROUPS = {"of_route": ROUTE, "of_airline": [*ROUTE, "airline"]}
FOLDED = ["origin", "destination", "airline"]


class Flight(NamedTuple):
    series: int
    origin: str
    destination: str
    cabin: str
    nights: int
    currency: str
    airline: str
    flight: str
    of_route: int
    of_airline: int
    days: tuple[int, ...]
    """On which it was quoted."""

    def last_quoted(self, by: int) -> int:
        """It must have been quoted by then."""
        return self.days[bisect_right(self.days, by) - 1]


def day_number(day: date) -> int:
    return (day - EPOCH).days


@cache
def date_of(day: int) -> date:
    return EPOCH + timedelta(day)


class FareHistory:
    def __init__(self, fares: Frame) -> None:
        """`fares` has the columns of an import. Names are matched whatever their case."""
        fares = as_polars(fares).with_columns(pl.selectors.datetime().dt.date())
        fares = fares if "flight" in fares.columns else identified(fares)
        names = [*ROUTE, "airline", "flight"]
        spellings = fares.select(names).unique()
        flights = spellings.with_columns(pl.col(pl.Categorical).cast(pl.String)).with_columns(
            pl.col(FOLDED).str.to_uppercase()
        )
        spellings = spellings.hstack(flights.select(series=pl.struct(names).rank("dense").cast(pl.Int64) - 1))
        flights = _with_groups(flights.unique().sort(names).with_row_index("series").cast({"series": pl.Int64}))

        records = _records(fares.lazy().join(spellings.lazy(), on=names)).lowest(np.maximum)
        days = pl.DataFrame({"series": series_of(records.keys), "day": day_of(records.keys)})
        days = days.group_by("series").agg(days=pl.col("day").unique().sort())
        self.flights = list(map(_flight, flights.join(days, on="series").sort("series").select(Flight._fields).rows()))
        self.by_route: dict[tuple[str, str], list[Flight]] = {}
        for flight in self.flights:
            self.by_route.setdefault((flight.origin, flight.destination), []).append(flight)
        self.places = {folded(place): place for route in self.by_route for place in route}
        self.days = sorted({day for flight in self.flights for day in flight.days})

        named = pl.concat([flights.select("of_route", *Label._fields, id=name) for name in ("series", *GROUPS)])
        named = named.unique("id", keep="first").sort("id")
        route = named["of_route"].to_numpy(writable=True)
        labels = [Label(*map(sys.intern, names)) for names in named.select(Label._fields).iter_rows()]
        parts, first = [records], len(flights)
        for name in GROUPS:
            parts.append(records.of_groups(group := flights[name].to_numpy(), first))
            first = max(first, group.max(initial=0) + 1)
        self.quotes = Quotes(Records.joined(parts).with_gone_flights(route), route, labels)
        self.lowest_of = lru_cache(64)(self.quotes.lowest_of)

    def day_before_last(self, share: float, most_days: int) -> int:
        """The day after which a share of the days with quotes is left for testing."""
        return self.days[max(-1 - min(math.ceil(share * len(self.days)), most_days), -len(self.days))]


def _with_groups(flights: pl.DataFrame) -> pl.DataFrame:
    """Numbers the series of each route's and each airline's lowest fare. Groups with the same flights share one."""
    ids: dict[tuple[int, ...], int] = {(series,): series for series in range(len(flights))}
    for name, by in GROUPS.items():
        groups = flights.group_by(by, maintain_order=True).agg("series")["series"].to_list()
        of = [ids.setdefault(tuple(members), len(ids)) for members in groups for _ in members]
        flights = flights.with_columns(pl.Series(name, of, pl.Int64))
    return flights


def _records(fares: pl.LazyFrame) -> Records:
    price = pl.when(pl.col("price") > 0, ~pl.col("sold_out").fill_null(False)).then("price").cast(pl.Float64)
    columns = fares.filter(price.is_not_null() | pl.col("sold_out")).select(
        "series",
        pl.col("departure_date", "query_date").cast(pl.Int32),
        price,
        price.is_not_null().cast(pl.Int16).alias("flights"),
        pl.col("departure_time").str.head(2).cast(pl.Int8).fill_null(NO_HOUR),
    )
    series, departure, day, *values = (column.to_numpy() for column in columns.collect(engine="streaming"))
    return Records(key_of(series, departure, day), *values)


def _flight(row: tuple[Any, ...]) -> Flight:
    """Thousands of flights share their few names and days."""
    *names, days = row
    return Flight._make(
        [*(sys.intern(name) if isinstance(name, str) else name for name in names), _shared(tuple(days))]
    )


@lru_cache(1024)
def _shared(days: tuple[int, ...]) -> tuple[int, ...]:
    return days
