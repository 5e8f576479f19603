"""Forecasts of departures' prices: as plain data for a few searches, and as a table for all flights."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wayvane_models.core.frames import Frame, When, as_day, given_back, remarks
from wayvane_models.errors import InputError
from wayvane_models.fares.current import Departures, current_of, sighting, staleness, suspicion
from wayvane_models.fares.data.cases import HORIZON, Cases
from wayvane_models.fares.data.history import NAMES, FareHistory
from wayvane_models.fares.data.keys import (
    Ints,
    Prices,
    date_of,
    day_number,
    day_of,
    departure_of,
    lead_of,
)
from wayvane_models.fares.data.offers import Offer
from wayvane_models.fares.data.quotes import Records
from wayvane_models.fares.data.selection import Search, select, selection_of
from wayvane_models.fares.model import Model
from wayvane_models.runtime.compiled import allocating

MAX_DEPARTURE = 370
"""In days from `as_of`."""
FLIGHTS_AT_ONCE = 256
NAME_TYPES = {name: pl.Int16 if name in ("nights", "stops", "bags") else pl.String for name in NAMES}


class Query(NamedTuple):
    search: Search
    as_of: date
    departure_from: date | None = None
    """By default, the day after `as_of`."""
    departure_to: date | None = None
    """By default, a week of departures."""
    horizon_days: int = 7


class Forecasts(NamedTuple):
    """Of several `Departures`, one after another."""

    owner: Ints
    """For each departure, which of them it belongs to."""
    keys: Ints
    current: Records
    """Of `CURRENT`."""
    counts: Ints
    """Of each departure's cases."""
    cases: Cases
    prices: Prices
    """For each case, p10, p50 and p90."""


def forecast(
    model: Model,
    history: FareHistory,
    as_of: When,
    horizon_days: int = 7,
    *,
    method: str | None = None,
    **search: Any,
) -> Frame:
    """A row for each day ahead of each departure on sale: of every flight, or of the lowest fare of a `Search`."""
    parts = forecast_tables(model, history, as_day(as_of, "as_of"), horizon_days, method, search)
    return given_back(pl.concat(table for table, _ in parts), history.is_pandas)


def forecast_tables(
    model: Model, history: FareHistory, as_of: date, horizon_days: int, method: str | None, search: dict[str, Any]
) -> Iterator[tuple[pl.DataFrame, Cases]]:
    name = model.method(method).name
    for asked in all_departures(history, as_of, search):
        found = forecasts_of(model, asked, [_checked(horizon_days)] * len(asked), name)
        rows = np.arange(len(found.counts)).repeat(found.counts)
        days = pl.Series(day_of(found.cases.keys) + found.cases.ahead).cast(pl.Date)
        table = described(asked, found.owner[rows], found.keys[rows], found.current[rows])
        table = table.with_columns(date=days, **dict(zip(("p10", "p50", "p90"), found.prices.T, strict=True)))
        yield table.with_columns(remarks(name, model.warnings(name))), found.cases


def predict(
    model: Model, history: FareHistory, queries: Sequence[Query], method: str | None = None
) -> list[dict[str, Any] | InputError]:
    """Each query's answer, or why there is none."""
    asked, horizons, refusals = [], [], {}
    for place, query in enumerate(queries):
        try:
            as_of, horizon = day_number(query.as_of), _checked(query.horizon_days)
            days = departure_days(query.departure_from, query.departure_to, as_of)
            asked.append(Departures(select(query.search, history, as_of), as_of, days))
            horizons.append(horizon)
        except InputError as error:
            refusals[place] = error
    answers = _answers(model, asked, horizons, model.method(method).name)
    return [refusals.get(place) or next(answers) for place in range(len(queries))]


def all_departures(history: FareHistory, as_of: date, search: dict[str, Any]) -> Iterator[list[Departures]]:
    """A year of every flight's, some at a time; or those of one search."""
    day = day_number(as_of)
    if unknown := search.keys() - set(Search._fields):
        raise InputError(f"There is no argument called {unknown.pop()!r}. A search has: {', '.join(Search._fields)}.")
    if search and not search.keys() >= {"origin", "destination"}:
        raise InputError("A search needs an origin and a destination.")
    if search:
        selections = [select(Search(**search), history, day)]
    else:
        flights = groupby(history.on_sale(sorted(history.partitions), day), lambda found: found.offer[:3])
        selections = [selection_of(list(offers), history, day, is_flight=True) for _, offers in flights]
    for first in range(0, len(selections) or 1, FLIGHTS_AT_ONCE):
        days = range(day + 1, day + MAX_DEPARTURE + 1)
        yield [Departures(selection, day, days) for selection in selections[first : first + FLIGHTS_AT_ONCE]]


def forecasts_of(model: Model, asked: Sequence[Departures], horizons: Sequence[int], method: str) -> Forecasts:
    owner, keys, current = current_of(asked)
    counts, *columns = _days_ahead(owner, keys, current, np.array(horizons, np.int64))
    cases = Cases([each.selection.quotes for each in asked], *columns)
    return Forecasts(owner, keys, current, counts, cases, model.forecast(cases, method))


@allocating
def _days_ahead(owner: Ints, keys: Ints, current: Records, horizons: Ints) -> tuple[Any, ...]:
    """How many cases each departure has, and the columns of `Cases`. Each starts from the day of its quote."""
    counts = np.zeros(len(keys), np.int64)
    for number, key in enumerate(keys):
        counts[number] = min(lead_of(key), horizons[owner[number]]) if current[number].price > 0 else 0
    total, case = counts.sum(), 0
    (source, starts, ages, ahead), prices = np.empty((4, total), np.int64), np.empty(total)
    for number, key in enumerate(keys):
        age = day_of(key) - current[number].day
        for day in range(1, counts[number] + 1):
            source[case], starts[case], prices[case] = owner[number], key - age, current[number].price
            ages[case], ahead[case] = age, age + day
            case += 1
    return counts, source, starts, prices, ages, ahead


def described(asked: Sequence[Departures], owner: Ints, keys: Ints, current: Records) -> pl.DataFrame:
    """A row for each departure, with the offer that has its price."""
    pairs, row = np.unique(np.column_stack([owner, current["offer"]]), axis=0, return_inverse=True)
    offers = named([asked[number].selection.quotes.labels[series] for number, series in pairs.tolist()])
    return offers[row.ravel()].with_columns(
        departure_date=pl.Series(departure_of(keys)).cast(pl.Date),
        price=current["price"],
        quoted_on=pl.Series(current["day"]).cast(pl.Date),
        implausible=current["price"] == current["suspect"],
    )


def named(offers: Sequence[Offer]) -> pl.DataFrame:
    names = pl.DataFrame([(*offer.market, *offer[1:]) for offer in offers], NAME_TYPES, orient="row")
    names = names.with_columns(pl.col("stops", "bags").replace(-1, None), pl.col("seller").replace("", None))
    return names.select("origin", "destination", "airline", "flight", "cabin", "nights", "currency", *NAMES[-3:])


def _checked(horizon: int) -> int:
    if not 1 <= horizon <= HORIZON:
        raise InputError(f"horizon_days must be from 1 to {HORIZON}, not {horizon}.")
    return horizon


def departure_days(departure_from: date | None, departure_to: date | None, as_of: int) -> range:
    first = day_number(departure_from) if departure_from else as_of + 1
    last = day_number(departure_to) if departure_to else min(first + 6, max(first, as_of + MAX_DEPARTURE))
    if not as_of <= first <= last <= as_of + MAX_DEPARTURE:
        raise InputError(
            f"The departures, {date_of(first)} to {date_of(last)}, must be in order and within {MAX_DEPARTURE} "
            f"days from as_of, {date_of(as_of)}."
        )
    return range(first, last + 1)


def _answers(model: Model, asked: list[Departures], horizons: list[int], name: str) -> Iterator[dict[str, Any]]:
    """Forecasts all departures in one go, and deals the days out again."""
    found, method, doubts = forecasts_of(model, asked, horizons, name), model.method(name), model.warnings(name)
    low, middle, high = found.prices.T.tolist()
    dates = list(map(date_of, (day_of(found.cases.keys) + found.cases.ahead).tolist()))
    days = [{"date": d, "p10": a, "p50": b, "p90": c} for d, a, b, c in zip(dates, low, middle, high, strict=True)]
    uncovered = set(found.cases.source[~method.covers(found.cases)].tolist()) if method.scope else ()
    rows = zip(found.current.tolist(), found.counts.tolist(), found.counts.cumsum().tolist(), strict=True)
    for number, (selection, as_of, days_asked) in enumerate(asked):
        departures: list[dict[str, Any]] = []
        oldest, suspects = selection.last_quoted, []
        for day, (current, count, end) in zip(days_asked, rows, strict=False):
            price, suspect, _, quoted_on, _, has_news = current
            if suspect > 0:
                suspects.append((suspect, day))
            if not price > 0:
                reason = "gone" if has_news else "no recent quote"
                departures.append({"departure_date": date_of(day), "available": False, "reason": reason})
                continue
            first, oldest = end - count, min(oldest, quoted_on)
            least = min(middle[first:end], default=price)
            departures.append(
                {
                    "departure_date": date_of(day),
                    "available": True,
                    "current_price": price,
                    **sighting(selection, current),
                    "lowest": {"price": least, "date": dates[middle.index(least, first)]} if count else None,
                    "today_is_cheapest": price <= least,
                    "days": days[first:end],
                }
            )
        warnings = [*selection.warnings, *staleness(oldest, as_of), *suspicion(suspects), *doubts]
        if number in uncovered:
            warnings.append(f"{name} covers only {method.scope}; {model.fallback} answered the rest.")
        yield {
            "currency": selection.currency,
            "as_of": date_of(as_of),
            "departures": departures,
            **_cheapest(departures),
            "warnings": warnings,
            "method": name,
        }


def _cheapest(departures: list[dict[str, Any]]) -> dict[str, Any]:
    """Of those with a plausible price: on the days ahead, today, and whether today's is no dearer."""
    priced = [each for each in departures if each["available"] and not each["implausible"]]
    ahead = min([each for each in priced if each["lowest"]], key=lambda each: each["lowest"]["price"], default=None)
    today = min(priced, key=itemgetter("current_price"), default=None)
    later = ahead and {**ahead["lowest"], "departure_date": ahead["departure_date"], "offer": ahead["offer"]}
    now = today and {
        "price": today["current_price"],
        "departure_date": today["departure_date"],
        "offer": today["offer"],
    }
    is_today = now and not (later and later["price"] < now["price"])
    return {"cheapest": later, "cheapest_today": now, "today_is_cheapest": is_today}
