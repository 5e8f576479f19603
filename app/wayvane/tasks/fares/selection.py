"""Which series of quotes a question is about."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import cache
from typing import Annotated, NamedTuple

from pydantic import Field

from wayvane.errors import Invalid, Unknown
from wayvane.tasks.schemas import Clock, Day, Name, Question
from wayvane_models.fares.history import LOOKBACK, FareHistory, Flight, date_of, day_number
from wayvane_models.fares.identity import ECONOMY, ONE_WAY, cabin_named
from wayvane_models.fares.quotes import FRESH_DAYS, Quotes
from wayvane_models.flight_numbers import split_flight_number

Places = Name | Annotated[list[Name], Field(min_length=1, max_length=10)]


class FareQuestion(Question):
    origin: Places = Field(description="A place, a list of them, or a city code such as BJS.")
    destination: Places
    airline: Name | None = None
    flight_number: Name | None = Field(None, description="Without a flight, the answer is about the lowest fare.")
    departure_time: Clock | None = Field(None, description="Names a flight that has no number.")
    cabin: Name = ECONOMY
    nights: int | None = Field(None, ge=0, le=999, description="The length of stay of a return fare. Default: one-way.")
    currency: Name | None = Field(None, description="Needed where a route has fares in several.")
    as_of: Day | None = Field(None, description="Nothing seen after this day is used. Default: today.")

    def day(self, now: datetime) -> date:
        return self.as_of or now.date()

    def days(self, now: datetime) -> tuple[date, date]:
        return self.day(now), self.day(now)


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
    origins, destinations = (_airports(places, history) for places in (question.origin, question.destination))
    on_route = [
        flight
        for origin in origins
        for destination in destinations
        for flight in history.by_route.get((origin, destination), ())
        if flight.days[0] <= as_of
    ]
    route = f"from {'/'.join(origins)} to {'/'.join(destinations)}"
    if not on_route:
        raise NoHistory(
            f"No fares {route} are stored for the {LOOKBACK} days up to {date_of(as_of)}. "
            "Import some, or see GET /data for the stored routes."
        )

    def narrowed(flights: list[Flight], what: str, of: Callable[[Flight], str], wanted: str) -> list[Flight]:
        if matching := [flight for flight in flights if of(flight) == wanted]:
            return matching
        raise NoHistory(
            f"No such fares {route} have the {what} {wanted!r}. Those stored have: {_listed(map(of, flights))}."
        )

    flights = narrowed(on_route, "cabin", lambda flight: flight.cabin, cabin_named(question.cabin))
    flights = rivals = narrowed(flights, "nights", lambda flight: _stay(flight.nights), _stay(question.nights))
    prefix, number = split_flight_number(question.flight_number) if question.flight_number else (None, None)
    # A prefix is the airline's code, which is no help where airlines are stored by name.
    if airline := question.airline or (prefix if any(0 < len(flight.airline) <= 3 for flight in flights) else None):
        flights = narrowed(flights, "airline", lambda flight: flight.airline, airline.upper())
    if named := number or question.departure_time:
        flights = narrowed(flights, "flight", lambda flight: flight.flight, named)
    if question.currency:
        flights = narrowed(flights, "currency", lambda flight: flight.currency, question.currency.upper())

    last_quoted = [flight.last_quoted(as_of) for flight in flights]
    latest = max(last_quoted)
    current = [flight for flight, day in zip(flights, last_quoted, strict=True) if day >= latest - FRESH_DAYS]
    currency = current[0].currency
    if any(flight.currency != currency for flight in current):
        raise Invalid(
            f"The fares {route} are in {_listed(flight.currency for flight in current)}. Choose one with `currency`."
        )
    if number and any(flight.airline != current[0].airline for flight in current):
        raise Invalid(
            f"Flight {number} {route} is flown by {_listed(flight.airline for flight in current)}. Name the `airline`."
        )

    flights = [flight for flight in flights if flight.currency == currency]
    members = {flight.series if named else flight.of_airline if airline else flight.of_route for flight in flights}
    if len(members) > 1:
        return Selection(history.lowest_of(tuple(sorted(members))), 0, currency, latest, [0])
    peers = [flight.series for flight in rivals if flight.of_route == flights[0].of_route] if named else list(members)
    return Selection(history.quotes, members.pop(), currency, latest, peers)


def _airports(places: str | list[str], history: FareHistory) -> list[str]:
    names = [places.upper()] if isinstance(places, str) else [place.upper() for place in places]
    found = ([name] if name in history.places else _cities().get(name, [name]) for name in names)
    return list(dict.fromkeys(airport for airports in found for airport in airports))


@cache
def _cities() -> dict[str, list[str]]:
    import airportsdata

    return {code: list(city["airports"]) for code, city in airportsdata.load_iata_macs().items()}


def _stay(nights: int | None) -> str:
    return "one-way" if nights in (None, ONE_WAY) else str(nights)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(name or "none" for name in sorted(set(names))[:30])


def as_of_number(question: FareQuestion, now: datetime) -> int:
    return day_number(question.day(now))
