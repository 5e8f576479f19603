"""Which series of quotes a question is about."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from itertools import product
from typing import Annotated, NamedTuple

from pydantic import Field

from wayvane.errors import Invalid, Unknown
from wayvane.tasks.schemas import Clock, Day, Name, Question
from wayvane_models.fares.data.history import LOOKBACK, FareHistory, Flight, date_of, day_number
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.fares.data.records import FRESH_DAYS
from wayvane_models.names.flight_numbers import owner, split_flight_number
from wayvane_models.names.offers import ECONOMY, ONE_WAY, cabin_named
from wayvane_models.names.spelling import folded

Places = Name | Annotated[list[Name], Field(min_length=1, max_length=10)]
DECISIVE = (
    "stops max_stops nonstop bags checked_bags baggage seller adults "
    "passengers pax travellers travelers children trip_type round_trip 人数 经停 行李"
)
AS_OF = "booking_date booked_on date_booked purchase_date query_date search_date quote_date 预订日期 订票日期 查询日期"
Ends = tuple[list[str], list[str]]


class FareQuestion(Question):
    day_field = "as_of"

    origin: Places = Field(description="A place, a list of them, or a city code such as BJS.")
    destination: Places
    airline: Name | None = None
    flight_number: Name | None = Field(None, description="Without a flight, the answer is about the lowest fare.")
    departure_time: Clock | None = Field(None, description="Names a flight that has no number.")
    cabin: Name = ECONOMY
    nights: int | None = Field(None, ge=0, le=999, description="The length of stay of a return fare. Default: one-way.")
    return_date: Day | None = Field(None, description="In place of `nights`, with a `departure_date`.")
    currency: Name | None = Field(None, description="Needed where a route has fares in several.")
    as_of: Day | None = Field(None, description="Nothing seen after this day is used. Default: today.")

    def stay(self) -> int:
        """In nights, or `ONE_WAY`."""
        if self.return_date is None:
            return ONE_WAY if self.nights is None else self.nights
        if (departure := getattr(self, "departure_date", None)) is None:
            raise Invalid("return_date goes with a departure_date. For a range of departures, give nights.")
        nights = (self.return_date - departure).days
        if nights < 0 or self.nights not in (None, nights):
            raise Invalid(f"return_date is {nights} nights after departure_date, which does not fit the request.")
        return nights


class NoHistory(Unknown):
    code, title = "no-history", "No such fares are stored"


class Selection(NamedTuple):
    quotes: Quotes
    series: int
    currency: str
    last_quoted: int
    peers: Sequence[int]
    """The series that a price is compared with: a flight's rivals on its route, or else itself."""

    def staleness(self, quoted: int, as_of: int) -> list[str]:
        """A warning, if a quote is more than a day old."""
        return [f"Some quotes are old: from {date_of(quoted)}, {as_of - quoted} days before."] * (as_of - quoted > 1)


def select(question: FareQuestion, history: FareHistory, as_of: int) -> Selection:
    ends = _airports(question.origin, history), _airports(question.destination, history)
    on_route = [
        flight for route in product(*ends) for flight in history.by_route.get(route, ()) if flight.days[0] <= as_of
    ]
    if not on_route:
        raise NoHistory(
            f"No fares {_route(ends)} are stored for the {LOOKBACK} days up to {date_of(as_of)}. "
            "Import some, or see GET /data for the stored routes."
        )
    flights = _narrowed(on_route, "cabin", cabin_named(question.cabin), ends)
    flights = rivals = _narrowed(flights, "nights", question.stay(), ends)
    prefix, number = split_flight_number(question.flight_number) if question.flight_number else (None, None)
    # A prefix is the airline's code, which is no help where airlines are stored by name.
    if airline := owner(question.airline, prefix if any(0 < len(each.airline) <= 3 for each in flights) else None):
        flights = _narrowed(flights, "airline", airline.upper(), ends)
    if named := number or question.departure_time:
        flights = _narrowed(flights, "flight", named, ends)
    if question.currency:
        flights = _narrowed(flights, "currency", question.currency.upper(), ends)
    if len(flights) > 1:
        flights = _current(flights, number, as_of, ends)

    currency, latest = flights[0].currency, max([flight.last_quoted(as_of) for flight in flights])
    members = {flight.series if named else flight.of_airline if airline else flight.of_route for flight in flights}
    if len(members) > 1:
        return Selection(history.lowest_of(tuple(sorted(members))), 0, currency, latest, [0])
    route = flights[0].of_route
    peers = [flight.series for flight in rivals if flight.of_route == route] if named else list(members)
    return Selection(history.quotes, members.pop(), currency, latest, peers)


def _narrowed(flights: list[Flight], what: str, wanted: str | int, ends: Ends) -> list[Flight]:
    field = Flight._fields.index(what)
    if matching := [flight for flight in flights if flight[field] == wanted]:
        return matching
    if matching := [flight for flight in flights if folded(str(flight[field])) == folded(str(wanted))]:
        return matching
    stored = _listed(_spelled(flight[field]) for flight in flights)
    raise NoHistory(f"No such fares {_route(ends)} have the {what} {_spelled(wanted)!r}. Those stored have: {stored}.")


def _current(flights: list[Flight], number: str | None, as_of: int, ends: Ends) -> list[Flight]:
    """Those in the currency that is still being quoted. It must be one, and so must the airline of a number."""
    last_quoted = [flight.last_quoted(as_of) for flight in flights]
    fresh = max(last_quoted) - FRESH_DAYS
    current = [flight for flight, day in zip(flights, last_quoted, strict=True) if day >= fresh]
    if len(currencies := {flight.currency for flight in current}) > 1:
        raise Invalid(f"The fares {_route(ends)} are in {_listed(currencies)}. Choose one with `currency`.")
    if number and len(airlines := {flight.airline for flight in current}) > 1:
        raise Invalid(f"Flight {number} {_route(ends)} is flown by {_listed(airlines)}. Name the `airline`.")
    return [flight for flight in flights if flight.currency in currencies]


def _airports(places: str | list[str], history: FareHistory) -> list[str]:
    if not isinstance(places, str):
        return list(dict.fromkeys(airport for place in places for airport in _airports(place, history)))
    return (
        [stored]
        if (stored := history.places.get(name := folded(places)))
        else _cities().get(name.upper(), [name.upper()])
    )


@cache
def _cities() -> dict[str, list[str]]:
    import airportsdata

    return {code: list(city["airports"]) for code, city in airportsdata.load_iata_macs().items()}


def _route(ends: Ends) -> str:
    return f"from {'/'.join(ends[0])} to {'/'.join(ends[1])}"


def _spelled(value: object) -> str:
    return "one-way" if value == ONE_WAY else str(value)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(name or "none" for name in sorted(set(names))[:30])


def as_of_number(question: FareQuestion, now: datetime) -> int:
    return day_number(question.day(now))
