"""Flights as records of numbers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayvane_models.core.frames import Frame, as_polars
from wayvane_models.delay.data.airports import UNKNOWN, airports
from wayvane_models.delay.data.timeline import hashed, paired
from wayvane_models.delay.data.units import DAY, EPOCH, HOUR, NEVER, Ints, Record, RecordArray, Records
from wayvane_models.names import with_split_flight_numbers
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
GIVEN = {
    "flight_date": "i4",
    **dict.fromkeys(NAMES, "i8"),  # hashed; 0 if missing
    "origin_airport": "i4",  # its number in the atlas
    "destination_airport": "i4",
    **dict.fromkeys(CLOCKS, "i4"),
    **dict.fromkeys(DELAYS, "f4"),
    **dict.fromkeys(FLAGS, "?"),
}
DERIVED = {
    "timed": "?",  # whether `due` and `block` have been worked out
    "unlisted": "?",  # whether the atlas lacks either airport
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
    return with_split_flight_numbers(flights.with_columns(absent).cast({"carrier": pl.String}), "carrier")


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
        records[f"{end}_airport"] = encode(lambda code: airports().number(code.upper()), frame[end])
    return records


def records_of_objects(flights: Iterable[Any]) -> Records:
    """The same, far quicker for a few flights, from attributes. Clock times are `HH:MM`, and none has arrived."""
    airport, epoch, rest = airports().number, EPOCH.toordinal(), (np.nan, False, False, *(0 for _ in DERIVED))
    given = [
        (
            flight.flight_date.toordinal() - epoch,
            *map(hashed, (flight.carrier, flight.flight_number, flight.origin, flight.destination, flight.tail_number)),
            airport(flight.origin),
            airport(flight.destination),
            _MINUTES[flight.sched_dep],
            _MINUTES[flight.sched_arr],
            flight.dep_delay,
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
            records["due"][untimed], records["block"][untimed] = _times(records.take(untimed))
        _derive(records)
        return cls(records)


def _times(records: Records) -> tuple[Ints, Ints]:
    origin, destination = records["origin_airport"], records["destination_airport"]
    # An airport that is not listed most likely keeps the time of the other end.
    origin, destination = np.where(origin, origin, destination), np.where(destination, destination, origin)
    midnight, to_utc = records["flight_date"].astype(np.int64) * DAY, airports().to_utc
    due = to_utc(origin, midnight + records["sched_dep"])
    arrival = midnight + records["sched_arr"]
    arrival -= (to_utc(destination, arrival) - due) // DAY * DAY
    return due, np.maximum(to_utc(destination, arrival) - due, 0)


@compiled
def _derive(flights: Records) -> None:
    for flight in flights:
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
