"""Which fares a question is about, and what they cost now."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np

from wayvane_models.errors import InputError, NotInHistory
from wayvane_models.fares.data.history import LOOKBACK, FareHistory
from wayvane_models.fares.data.keys import NEXT_DEPARTURE, NEXT_SERIES, Ints, date_of, day_of
from wayvane_models.fares.data.markets import MarketQuotes
from wayvane_models.fares.data.offers import Market, Offer
from wayvane_models.fares.data.quotes import FRESH_DAYS, Index, Quotes, Records, latest
from wayvane_models.names import ECONOMY, ONE_WAY, cabin_named, folded, owner, split_flight_number
from wayvane_models.runtime.compiled import compiled

Ends = tuple[list[str], list[str]]
MAX_LISTED = 30
CURRENT = np.dtype(
    [
        ("price", "f8"),  # the lowest plausible one that stands; failing that, an implausible one; else NaN
        ("suspect", "f8"),  # the lowest implausible one, or NaN
        ("offer", "i8"),
        ("day", "i8"),
        ("second", "i8"),
        ("has_news", "?"),  # without a price, it means that the departure is gone
    ],
    align=True,
)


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


class Selection(NamedTuple):
    quotes: Quotes
    series: int
    """Of the lowest fare."""
    offers: Ints
    """The series of those that match."""
    peers: Ints
    """The series that a price is compared with: a flight's rivals in its market, or else itself."""
    last_quoted: int

    @property
    def currency(self) -> str:
        return self.quotes.labels[self.series].market.currency


class Found(NamedTuple):
    offer: Offer
    number: int
    last_quoted: int


def select(search: Search, history: FareHistory, as_of: int) -> Selection:
    ends = _airports(search.origin, history, as_of), _airports(search.destination, history, as_of)
    markets = [name for start, end in product(*ends) for name in history.by_origin.get(start, {}).get(end, ())]
    cabin, nights = cabin_named(search.cabin), ONE_WAY if search.nights is None else search.nights
    found = on_sale(history, [name for name in markets if name.cabin == cabin and name.nights == nights], as_of)
    if not found:
        if not (found := on_sale(history, markets, as_of)):
            raise NotInHistory(
                f"No fares {_route(ends)} are stored for the {LOOKBACK} days up to {date_of(as_of)}. "
                "Import some, or see GET /data for the stored routes."
            )
        found = _narrowed(_narrowed(found, "cabin", cabin, ends), "nights", nights, ends)
    prefix, number = split_flight_number(str(search.flight_number)) if search.flight_number else (None, None)
    # A prefix is the airline's code, which is no help where airlines are stored by name.
    if airline := owner(search.airline, prefix if any(0 < len(each.offer.airline) <= 3 for each in found) else None):
        found = _narrowed(found, "airline", airline, ends)
    if flight := number or search.departure_time:
        found = _narrowed(found, "flight", flight, ends)
    if search.currency:
        found = _narrowed(found, "currency", search.currency, ends)
    if len(found) > 1:
        found = _in_one_currency(found, number, ends)
    return selection_of(found, history, as_of, is_flight=bool(flight))


def on_sale(history: FareHistory, markets: Iterable[Market], as_of: int) -> list[Found]:
    """The offers that had been quoted by then, in the order of their names."""
    found = []
    for name in markets:
        if name in history.partitions:
            days, oldest = (quotes := history.market(name)).last_quoted(as_of), as_of - LOOKBACK
            found += [Found(offer, n, days[n]) for offer, n in quotes.catalogue.by_name if days[n] >= oldest]
    return found


def selection_of(found: Sequence[Found], history: FareHistory, as_of: int, is_flight: bool) -> Selection:
    name, last_quoted = found[0].offer.market, max([each.last_quoted for each in found])
    if found[-1].offer.market == name:
        quotes, numbers = history.market(name), np.array([each.number for each in found])
        if (series := _series_of(quotes, numbers, as_of)) is not None:
            peers = quotes.catalogue.flights if is_flight else np.array([series])
            return Selection(quotes, series, numbers, peers, last_quoted)
    pooled = history.pooled([(each.offer.market, each.number) for each in found])
    return Selection(pooled, len(found), np.arange(len(found)), np.array([len(found)]), last_quoted)


@compiled
def read_current(index: Index, offers: Ints, key: int, departures: Records) -> None:
    """For consecutive departures from that of a key of series 0. Of equal prices, the newer is taken."""
    for number, current in enumerate(departures):
        current.price, current.suspect, current.has_news, best = np.nan, np.nan, False, (2, np.inf, 0)
        for offer in offers:
            place = latest(index, offer * NEXT_SERIES + key + number * NEXT_DEPARTURE, FRESH_DAYS)
            record, day = index.records[place], day_of(index.keys[place])
            current.has_news |= place > 0
            if record.price < 0:
                current.suspect = np.fmin(current.suspect, -record.price)
            rank = int(record.price < 0), abs(record.price), -day
            if record.price == record.price and rank < best:
                current.price, current.offer, current.day, current.second, best = (
                    rank[1],
                    offer,
                    day,
                    record.second,
                    rank,
                )


def _series_of(quotes: MarketQuotes, numbers: Ints, as_of: int) -> int | None:
    """The narrowest series that has these offers, and no others that had been quoted by then."""
    if len(numbers) == 1:
        return int(numbers[0])
    known = np.array(quotes.last_quoted(as_of)) >= as_of - LOOKBACK
    for level in quotes.catalogue.groups[:3]:
        if (level[numbers] == (series := level[numbers[0]])).all():
            return int(series) if np.count_nonzero(known & (level == series)) == len(numbers) else None
    return None


def _narrowed(found: list[Found], what: str, wanted: str | int, ends: Ends) -> list[Found]:
    values = [getattr(each.offer.market if what in Market._fields else each.offer, what) for each in found]
    if matching := [each for each, value in zip(found, values, strict=True) if value == wanted]:
        return matching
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


def _airports(places: str | Sequence[str], history: FareHistory, as_of: int) -> list[str]:
    """A city's code stands for its airports, unless it has fares of its own."""
    if not isinstance(places, str):
        return list(dict.fromkeys(airport for place in places for airport in _airports(place, history, as_of)))
    name = history.spellings.get(folded(places)) or folded(places).upper()
    if name not in _cities():
        return [name]
    own = chain(history.by_origin.get(name, {}).values(), (to.get(name, ()) for to in history.by_origin.values()))
    return [name] if any(on_sale(history, [market], as_of) for each in own for market in each) else _cities()[name]


@cache
def _cities() -> dict[str, list[str]]:
    import airportsdata

    return {code: list(city["airports"]) for code, city in airportsdata.load_iata_macs().items()}


def _route(ends: Ends) -> str:
    return f"from {'/'.join(ends[0])} to {'/'.join(ends[1])}"


def _spelled(value: Any) -> str:
    return "one-way" if value == ONE_WAY else str(value)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(name or "none" for name in sorted(set(names))[:MAX_LISTED])
