"""Which fares a question is about."""

import weakref
from collections.abc import Iterable, Sequence
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from wayvane_models.errors import InputError, NotInHistory
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import Ints, date_of
from wayvane_models.fares.data.markets import LOOKBACK, Found, MarketQuotes
from wayvane_models.fares.data.offers import Market, Offer
from wayvane_models.fares.data.places import airports
from wayvane_models.fares.data.quotes import FRESH_DAYS, Quotes
from wayvane_models.names import ECONOMY, ONE_WAY, THEN, cabin_named, folded, joined_legs, owner, split_flight_number

Ends = tuple[list[str], list[str]]
MAX_LISTED, MAX_REMEMBERED = 30, 20_000
VALUES = {name: attrgetter(f"offer.market.{name}") for name in Market._fields}
VALUES |= {name: attrgetter(f"offer.{name}") for name in Offer._fields}


class Search(NamedTuple):
    """The answer is about the lowest of the fares that match."""

    origin: str | Sequence[str]
    destination: str | Sequence[str]
    """A place, several, or a city's code."""
    airline: str | None = None
    flight_number: str | None = None
    departure_time: str | None = None
    """Names a flight that has no number."""
    cabin: str = ECONOMY
    nights: int | None = None
    """Of a return fare."""
    currency: str | None = None
    max_stops: int | None = None
    bags: int | None = None
    """At least so many."""
    seller: str | None = None
    exact: bool = False
    """Whether a flight that has not been quoted is refused. Otherwise it gets its route's fares, with a warning."""


class Selection(NamedTuple):
    quotes: Quotes
    series: int
    """Of the lowest fare."""
    offers: Ints
    """The series of those that match."""
    peers: Ints
    """The series that a price is compared with: a flight's rivals in its market, or else itself."""
    last_quoted: int
    warnings: tuple[str, ...]

    @property
    def currency(self) -> str:
        return self.quotes.labels[self.series].market.currency


def select(search: Search, history: FareHistory, as_of: int) -> Selection:
    """A history remembers what it found, without keeping the quotes from leaving its cache."""
    if not (isinstance(search.origin, str) and isinstance(search.destination, str)):
        return _search(search, history, as_of)
    if (known := history.selections.get((search, as_of))) and (quotes := known[0]()):
        return Selection(quotes, *known[1])
    if len(history.selections) >= MAX_REMEMBERED:
        history.selections.clear()
    selection = _search(search, history, as_of)
    history.selections[search, as_of] = weakref.ref(selection.quotes), selection[1:]
    return selection


def _search(search: Search, history: FareHistory, as_of: int) -> Selection:
    ends = airports(search.origin, history, as_of), airports(search.destination, history, as_of)
    on_route, warnings = _on_route(search, history, as_of, ends), tuple[str, ...]()
    prefix, number = (
        split_flight_number(joined_legs(str(search.flight_number))) if search.flight_number else (None, None)
    )
    flight = number or search.departure_time
    try:
        found = _of_flight(on_route, search.airline, prefix, flight, ends)
    except NotInHistory as refusal:
        if search.exact or not flight:
            raise
        found, number, warnings = on_route, None, (f"The answer is about the route's lowest fare. {refusal}",)
    if search.currency:
        found = _narrowed(found, "currency", search.currency, ends)
    if search.seller:
        found = _narrowed(found, "seller", search.seller, ends)
    if search.bags:
        found = _with_bags(found, search.bags, ends)
    if search.max_stops is not None:
        found = _with_stops(found, search.max_stops, on_route, ends)
    if len(found) > 1:
        found = _in_one_currency(found, number, ends)
    return selection_of(found, history, as_of, bool(flight), warnings)


def selection_of(
    found: Sequence[Found], history: FareHistory, as_of: int, is_flight: bool, warnings: tuple[str, ...] = ()
) -> Selection:
    name, last_quoted = found[0].offer.market, max([each.last_quoted for each in found])
    if found[-1].offer.market == name:
        quotes, numbers = history.market(name), np.array([each.number for each in found])
        if (series := _series_of(quotes, numbers, as_of)) is not None:
            peers = quotes.catalogue.flights if is_flight else np.array([series])
            return Selection(quotes, series, numbers, peers, last_quoted, warnings)
    pooled = history.pooled([(each.offer.market, each.number) for each in found])
    return Selection(pooled, len(found), np.arange(len(found)), np.array([len(found)]), last_quoted, warnings)


def _on_route(search: Search, history: FareHistory, as_of: int, ends: Ends) -> list[Found]:
    markets = [name for start, end in product(*ends) for name in history.by_origin.get(start, {}).get(end, ())]
    cabin, nights = cabin_named(search.cabin), ONE_WAY if search.nights is None else search.nights
    if found := history.on_sale([name for name in markets if name.cabin == cabin and name.nights == nights], as_of):
        return found
    if not (found := history.on_sale(markets, as_of)):
        raise NotInHistory(
            f"No fares {_route(ends)} are stored for the {LOOKBACK} days up to {date_of(as_of)}. "
            "Import some, or see GET /data for the stored routes."
        )
    return _narrowed(_narrowed(found, "cabin", cabin, ends), "nights", nights, ends)


def _of_flight(
    found: list[Found], airline: str | None, prefix: str | None, flight: str | None, ends: Ends
) -> list[Found]:
    # A prefix is the airline's code, which is no help where airlines are stored by name.
    if airline := owner(airline, prefix if any(0 < len(each.offer.airline) <= 3 for each in found) else None):
        found = _narrowed(found, "airline", airline, ends)
    return _narrowed(found, "flight", flight, ends) if flight else found


def _with_bags(found: list[Found], bags: int, ends: Ends) -> list[Found]:
    if matching := [each for each in found if each.offer.bags >= bags]:
        return matching
    raise NotInHistory(f"No such fares {_route(ends)} say that they include {bags} or more bags.")


def _with_stops(found: list[Found], most: int, on_route: list[Found], ends: Ends) -> list[Found]:
    """Where a route's connections list their legs, a flight with one number is nonstop."""
    lists_legs = any(THEN in each.offer.flight for each in on_route)

    def matches(offer: Offer) -> bool:
        is_one_leg = lists_legs and offer.flight[:1].isdigit() and not {":", THEN} & set(offer.flight)
        return offer.stops <= most if offer.stops >= 0 else is_one_leg

    if matching := [each for each in found if matches(each.offer)]:
        return matching
    raise NotInHistory(f"No such fares {_route(ends)} say that they have at most {most} stops.")


def _series_of(quotes: MarketQuotes, numbers: Ints, as_of: int) -> int | None:
    """The narrowest series that has these offers, and no others that had been quoted by then."""
    if len(numbers) == 1:
        return int(numbers[0])
    known = [each.number for each in quotes.on_sale(as_of)]
    for level in quotes.catalogue.groups[:3]:
        if (level[numbers] == (series := level[numbers[0]])).all():
            return int(series) if np.count_nonzero(level[known] == series) == len(numbers) else None
    return None


def _narrowed(found: list[Found], what: str, wanted: str | int, ends: Ends) -> list[Found]:
    value_of = VALUES[what]
    if matching := [each for each in found if value_of(each) == wanted]:
        return matching
    values = list(map(value_of, found))
    if matching := [
        each for each, value in zip(found, values, strict=True) if folded(str(value)) == folded(str(wanted))
    ]:
        return matching
    stored = _listed(map(_spelled, values))
    raise NotInHistory(
        f"No such fares {_route(ends)} have the {what} {_spelled(wanted)!r}. Those stored have: {stored}."
    )


def _in_one_currency(found: list[Found], number: str | None, ends: Ends) -> list[Found]:
    """That which is still being quoted. It must be one, and so must the airline of a number."""
    fresh = max([each.last_quoted for each in found]) - FRESH_DAYS
    current = [each.offer for each in found if each.last_quoted >= fresh]
    if len(currencies := {offer.market.currency for offer in current}) > 1:
        raise InputError(f"The fares {_route(ends)} are in {_listed(currencies)}. Choose one with `currency`.")
    if number and len(airlines := {offer.airline for offer in current}) > 1:
        raise InputError(f"Flight {number} {_route(ends)} is flown by {_listed(airlines)}. Name the `airline`.")
    return [each for each in found if each.offer.market.currency in currencies]


def _route(ends: Ends) -> str:
    return f"from {'/'.join(ends[0])} to {'/'.join(ends[1])}"


def _spelled(value: Any) -> str:
    return "one-way" if value == ONE_WAY else str(value)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(name or "none" for name in sorted(set(names))[:MAX_LISTED])
