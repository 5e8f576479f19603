"""Flights as records of numbers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayvane_models.core.frames import Frame, as_polars
from wayvane_models.delay.data.airports import UNKNOWN, airports, miles_between
from wayvane_models.delay.data.timeline import hashed, paired
from wayvane_models.delay.data.units import DAY, EPOCH, HOUR, NEVER, Floats, Record, RecordArray, Records, to_minutes
from wayvane_models.errors import InputError
from wayvane_models.names import airport_code, respelled, with_split_flight_numbers
from wayvane_models.runtime.compiled import compilable, compiled

LATE = 15
AIRCRAFT_NOTICE = 3 * HOUR
"""How long before the scheduled departure the aircraft counts as known."""
LOST_AFTER = 12 * HOUR
"""Silence about a flight for longer than this means a gap in the data rather than a delay."""

NAMES = ("carrier", "flight_number", "origin", "destination", "tail_number")
CLOCKS = ("sched_dep", "sched_arr")
DELAYS = ("dep_delay", "arr_delay")
FLAGS = ("cancelled", "diverted")
NO_CLOCK = -1
MILES_A_MINUTE, MINUTES_ON_THE_GROUND = 8, 35
Event = Literal["arrival", "departure"]
NO_ESTIMATE, TIME_OF_DAY, LOCAL, IN_UTC = range(4)
GIVEN = {
    "flight_date": "i4",
    **dict.fromkeys(NAMES, "i8"),  # hashed; 0 if missing
    "origin_airport": "i4",  # its number in the atlas
    "destination_airport": "i4",
    **dict.fromkeys(CLOCKS, "i4"),
    **dict.fromkeys(DELAYS, "f4"),
    **dict.fromkeys(FLAGS, "?"),
    "estimate": "i4",  # these two are a request's, as `estimate_of` gives them
    "estimate_form": "i1",
}
DERIVED = {
    "timed": "?",  # whether `due` and `block` have been worked out
    "unlisted": "?",  # whether the atlas lacks either airport
    "no_arrival": "?",  # whether its log has no times for that end
    "no_departure": "?",
    "is_departure": "?",  # whether its departure stands in place of its arrival, as the outcome
    "due": "i4",  # the scheduled departure
    "block": "i4",  # scheduled minutes from gate to gate
    "left": "i4",
    "landed": "i4",
    "settled": "i4",  # when the outcome became known
    "band": "i4",  # the part of the day in which it is to leave
    "route": "i8",
    "service": "i8",  # one numbered leg, on whichever day
    "sign": "i4",  # with which its events count: -1 takes back those of a flight that has changed
    "turn": "i4",  # planned minutes on the ground before it
    "pairing": "i8",  # it and its aircraft's previous leg; 0 without one
    "expected": "i4",  # its arrival, by the usual time from gate to gate as it left
}
FLIGHT = np.dtype([*GIVEN.items(), *DERIVED.items()], align=True)
_MINUTES = {None: NO_CLOCK} | {f"{minute // HOUR:02}:{minute % HOUR:02}": minute for minute in range(DAY + 1)}


def as_flights(frame: Frame) -> pl.DataFrame:
    """From the columns of an import. Clock times are minutes after midnight, or text such as `17:15`."""
    types = {"flight_date": pl.Date} | dict.fromkeys(NAMES, pl.String) | dict.fromkeys(DELAYS, pl.Float64)
    flights = as_polars(frame, types | dict.fromkeys(FLAGS, pl.Boolean), ["flight_date", "flight_number"])
    absent = [pl.lit(None, pl.Int32).alias(name) for name in CLOCKS if name not in flights.columns]
    ends = (respelled(flights[end], _airport) for end in ("origin", "destination"))
    return with_split_flight_numbers(flights.with_columns(*absent, *ends), "carrier")


def estimate_of(text: str | None) -> tuple[int, int]:
    """An announced time's minutes, after midnight or since 1970, and its form."""
    if not text or text in _MINUTES:
        return _MINUTES[text or None], TIME_OF_DAY if text else NO_ESTIMATE
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"estimated_dep must be a time of day such as 17:15, or a timestamp, not {text!r}.") from None
    return to_minutes(moment), IN_UTC if moment.tzinfo else LOCAL


@compilable
def announced_delay(flight: Record, minutes: int, form: int) -> float:
    """A time of day is taken to lie no more than three hours before the scheduled one."""
    if form == TIME_OF_DAY:
        return float((minutes - flight.sched_dep + 3 * HOUR) % DAY - 3 * HOUR)
    return float(minutes - (flight.due if form == IN_UTC else flight.flight_date * DAY + flight.sched_dep))


def _airport(code: str) -> str:
    return airport_code(code.upper())


def records_of_frame(flights: Frame) -> Records:
    frame = as_flights(flights)
    numbers = frame.select(
        pl.col("flight_date").cast(pl.Date).cast(pl.Int32),
        *(_minutes_after_midnight(name, frame.schema[name]).cast(pl.Int32).fill_null(NO_CLOCK) for name in CLOCKS),
        pl.col(DELAYS).cast(pl.Float32),
        pl.col(FLAGS).cast(pl.Boolean).fill_null(False),
    )
    records = np.zeros(len(frame), FLIGHT)
    for column in numbers:
        records[column.name] = column.to_numpy()
    for name in NAMES:
        records[name] = encode(hashed, frame[name])
    for end in ("origin", "destination"):
        records[f"{end}_airport"] = encode(lambda code: airports().number(code), frame[end])
    if "estimated_dep" in frame.columns:
        for part, name in enumerate(("estimate", "estimate_form")):
            records[name] = encode(lambda text, part=part: estimate_of(text)[part], frame["estimated_dep"])  # type: ignore[misc]
    return records


def records_of_objects(flights: Iterable[Any]) -> Records:
    """The same, far quicker for a few flights, from attributes. Clock times are `HH:MM`, and none has arrived."""
    airport, epoch, rest = airports().number, EPOCH.toordinal(), (0,) * len(DERIVED)
    given = [
        (
            flight.flight_date.toordinal() - epoch,
            *map(hashed, (flight.carrier, flight.flight_number, flight.origin, flight.destination, flight.tail_number)),
            airport(flight.origin),
            airport(flight.destination),
            _MINUTES[flight.sched_dep],
            _MINUTES[flight.sched_arr],
            flight.dep_delay,
            np.nan,
            False,
            False,
            *estimate_of(flight.estimated_dep),
            *rest,
        )
        for flight in flights
    ]
    return np.array(given, FLIGHT)


@dataclass(frozen=True)
class Flights(RecordArray):
    """Of `FLIGHT`. Outcomes are here whenever they happened: look at `left` and `landed` before using them."""

    @classmethod
    def of(cls, records: Records) -> Self:
        """Fills in what is derived."""
        if len(untimed := (~records["timed"]).nonzero()[0]):
            records.put(untimed, _timed(records.take(untimed)))
        _derive(records, airports().places)
        return cls(records)

    def with_outcome(self, event: Event) -> Self:
        """Those whose log has the event. A departure then counts as the arrival, so that one machinery serves both."""
        if event == "arrival":
            return self[~self.no_arrival] if self.no_arrival.any() else self
        as_departures((flights := self[~self.no_departure]).records)
        return flights


@compiled
def as_departures(flights: Records) -> None:
    for flight in flights:
        flight.is_departure, flight.diverted = True, False
        flight.arr_delay, flight.landed = flight.dep_delay, flight.left
        flight.settled = flight.due if flight.cancelled else flight.left


def _timed(records: Records) -> Records:
    """A flight of which only the arrival is known counts as leaving then, and takes no time."""
    origin, destination = records["origin_airport"], records["destination_airport"]
    # An airport that is not listed most likely keeps the time of the other end.
    origin, destination = np.where(origin, origin, destination), np.where(destination, destination, origin)
    midnight, to_utc = records["flight_date"].astype(np.int64) * DAY, airports().to_utc
    records["no_departure"], records["no_arrival"] = (records[clock] == NO_CLOCK for clock in CLOCKS)
    due, arrival = to_utc(origin, midnight + records["sched_dep"]), midnight + records["sched_arr"]
    due = np.where(records["no_departure"], to_utc(destination, arrival), due)
    arrival -= (to_utc(destination, arrival) - due) // DAY * DAY
    records["due"], records["block"] = due, np.maximum(to_utc(destination, arrival) - due, 0)
    return records


@compiled
def _derive(flights: Records, places: Floats) -> None:
    for flight in flights:
        if flight.no_departure:
            flight.sched_dep, flight.dep_delay = flight.sched_arr, flight.arr_delay
        if flight.no_arrival:  # guessed, for the features
            miles = np.fmax(miles_between(places, flight.origin_airport, flight.destination_airport), 0)
            flight.block = int(miles / MILES_A_MINUTE) + MINUTES_ON_THE_GROUND
            flight.sched_arr = (flight.sched_dep + flight.block) % DAY
        flight.timed, flight.sign = True, 1
        flight.unlisted = flight.origin_airport == UNKNOWN or flight.destination_airport == UNKNOWN
        flight.left = _actual(flight, flight.due, flight.dep_delay)
        flight.landed = _actual(flight, flight.due + flight.block, flight.arr_delay)
        flight.settled = flight.due if flight.cancelled else flight.landed
        if flight.settled == NEVER and flight.diverted:  # known when the flight should have arrived
            flight.settled = (flight.left if flight.left < NEVER else flight.due) + flight.block
        flight.band = flight.sched_dep // (3 * HOUR)
        flight.route = paired(flight.origin, flight.destination)
        flight.service = paired(paired(flight.carrier, flight.flight_number), flight.route)


@compilable
def _actual(flight: Record, planned: int, delay: float) -> int:
    return NEVER if flight.cancelled or np.isnan(delay) else planned + int(np.ceil(delay))


def encode(code: Callable[[Any], int], names: pl.Series) -> NDArray[np.int64]:
    names = names.cast(pl.String).fill_null("")
    distinct = names.unique()
    return np.array([*map(code, distinct)], np.int64)[names.cast(pl.Enum(distinct)).to_physical().to_numpy()]


def _minutes_after_midnight(name: str, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_numeric():
        return pl.col(name)
    digits = pl.col(name).cast(pl.String).str.extract(r"^(\d\d?:?\d\d)").str.replace(":", "").cast(pl.Int64)
    return digits // 100 * HOUR + digits % 100
