"""Flights as columns of numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from wayvane_models.delay.airports import UNKNOWN, atlas
from wayvane_models.delay.timeline import hashed, paired
from wayvane_models.delay.units import DAY, EPOCH, HOUR, NEVER, Columns, Floats, Ints, Mask

LATE = 15
AIRCRAFT_NOTICE = 3 * HOUR
"""How long before the scheduled departure the aircraft counts as known."""
LOST_AFTER = 12 * HOUR
"""Silence about a flight for longer than this means a gap in the data rather than a delay."""

NAMES = ("carrier", "flight_number", "origin", "destination", "tail_number")
CLOCKS = ("sched_dep", "sched_arr")
DELAYS = ("dep_delay", "arr_delay")
FLAGS = ("cancelled", "diverted")
_MINUTES = {f"{minute // HOUR:02}:{minute % HOUR:02}": minute for minute in range(DAY + 1)}


def columns_of_frame(frame: pl.DataFrame) -> Columns:
    """Takes the columns of an import. Clock times are minutes after midnight, or text such as `17:15`.

    What is missing becomes 0 among names, NaN among numbers and false among flags.
    """
    frame = frame.with_columns(
        pl.repeat(None, pl.len()).alias(name)
        for name in (*NAMES, *CLOCKS, *DELAYS, *FLAGS)
        if name not in frame.columns
    )
    numbers = frame.select(
        pl.col("flight_date").cast(pl.Date).cast(pl.Int64),
        *(_minutes_after_midnight(name, frame.schema[name]).cast(pl.Float32) for name in CLOCKS),
        pl.col(DELAYS).cast(pl.Float32),
        pl.col(FLAGS).cast(pl.Boolean).fill_null(False),
    )
    return {column.name: column.to_numpy() for column in numbers} | _names(lambda code, name: encode(code, frame[name]))


def columns_of_lists(lists: Mapping[str, Sequence[Any]]) -> Columns:
    """The same, far quicker for a few flights. Clock times are `HH:MM`."""
    blank = [None] * len(lists["flight_date"])
    return {
        "flight_date": np.array([day.toordinal() for day in lists["flight_date"]], np.int64) - EPOCH.toordinal(),
        **{name: np.array([*map(_MINUTES.get, lists.get(name, blank))], np.float32) for name in CLOCKS},
        **{name: np.array(lists.get(name, blank), np.float32) for name in DELAYS},
        **{name: np.array(lists.get(name, blank), bool) for name in FLAGS},
        **_names(lambda code, name: np.array([*map(code, lists.get(name, blank))], np.int64)),
    }


@dataclass(frozen=True)
class Flights:
    """Names are hashed. Outcomes are here whenever they happened: look at `left` and `landed` before using them."""

    flight_date: Ints
    carrier: Ints
    flight_number: Ints
    origin: Ints
    destination: Ints
    tail_number: Ints
    origin_airport: Ints
    destination_airport: Ints
    sched_dep: Ints
    sched_arr: Ints
    dep_delay: Floats
    arr_delay: Floats
    cancelled: Mask
    diverted: Mask
    due: Ints
    """The scheduled departure."""
    block: Ints
    """Scheduled minutes from gate to gate."""
    left: Ints
    landed: Ints

    @classmethod
    def of(cls, columns: Columns) -> Self:
        columns = columns | {name: columns[name].astype(np.int64) for name in CLOCKS}
        origin, destination = columns["origin_airport"], columns["destination_airport"]
        # An airport that is not listed most likely keeps the time of the other end.
        origin, destination = np.where(origin, origin, destination), np.where(destination, destination, origin)
        midnight, to_utc = columns["flight_date"] * DAY, atlas().to_utc
        due = to_utc(origin, midnight + columns["sched_dep"])
        arrival = midnight + columns["sched_arr"]
        arrival -= (to_utc(destination, arrival) - due) // DAY * DAY
        block = np.maximum(to_utc(destination, arrival) - due, 0)

        def actual(planned: Ints, delay: Floats) -> Ints:
            return np.where(np.isnan(delay) | columns["cancelled"], NEVER, planned + np.ceil(delay)).astype(np.int64)

        left, landed = actual(due, columns["dep_delay"]), actual(due + block, columns["arr_delay"])
        return cls(**columns, due=due, block=block, left=left, landed=landed)

    def __len__(self) -> int:
        return len(self.due)

    def __getitem__(self, rows: Ints | Mask | slice | int) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @property
    def settled(self) -> Ints:
        """When the outcome became known. A diversion is known when the flight should have arrived."""
        diversion = np.where(self.diverted, np.where(self.left < NEVER, self.left, self.due) + self.block, NEVER)
        return np.where(self.cancelled, self.due, np.where(self.landed < NEVER, self.landed, diversion))

    @property
    def route(self) -> Ints:
        return paired(self.origin, self.destination)

    @property
    def service(self) -> Ints:
        """One numbered leg, on whichever day."""
        return paired(paired(self.carrier, self.flight_number), self.route)

    @property
    def band(self) -> Ints:
        """The part of the day in which the flight is to leave."""
        return self.sched_dep // (3 * HOUR)

    @property
    def unlisted(self) -> Mask:
        return (self.origin_airport == UNKNOWN) | (self.destination_airport == UNKNOWN)


def encode(code: Callable[[Any], int], names: pl.Series) -> Ints:
    names = names.cast(pl.String).fill_null("")
    distinct = names.unique()
    return np.array([*map(code, distinct)], np.int64)[names.cast(pl.Enum(distinct)).to_physical().to_numpy()]


def _names(column: Callable[[Callable[[Any], int], str], Ints]) -> Columns:
    airports = {f"{end}_airport": column(atlas().number, end) for end in ("origin", "destination")}
    return {name: column(hashed, name) for name in NAMES} | airports


def _minutes_after_midnight(name: str, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_numeric():
        return pl.col(name)
    digits = pl.col(name).cast(pl.String).str.head(5).str.replace(":", "").cast(pl.Int64)
    return digits // 100 * HOUR + digits % 100
