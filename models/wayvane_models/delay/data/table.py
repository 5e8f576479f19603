"""The stored flights, each in a row that it keeps, and the timelines by which they are found."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.core.partitions import RECENT_SHARE
from wayvane_models.delay.data.flights import Flights
from wayvane_models.delay.data.timeline import REMOVED, Timeline, paired
from wayvane_models.delay.data.units import NEVER, Ints, Mask, Record, Records
from wayvane_models.runtime.compiled import compilable

NO_ROW = -1
Entries = tuple[Mask, Ints, Ints, Ints]
"""For a timeline: which flights are in it, and each one's group, minute and value."""


class FlightTable(NamedTuple):
    base: Records
    slots: NDArray[np.int32]
    """For each row, its place among the recent records, or `NO_ROW`."""
    recent: Records

    @classmethod
    def of(cls, records: Records) -> Self:
        return cls(records, np.full(len(records), NO_ROW, np.int32), records[:0].copy())

    def take(self, rows: NDArray[np.integer[Any]]) -> Flights:
        slots, records = self.slots[rows], np.empty(len(rows), self.base.dtype)
        _whole(records)[slots < 0] = _whole(self.base)[rows[slots < 0]]
        _whole(records)[slots >= 0] = _whole(self.recent)[slots[slots >= 0]]
        return Flights(records)

    def with_flights(self, rows: Ints, flights: Flights) -> Self:
        """New rows follow the last without a gap."""
        slots = np.append(self.slots, np.zeros(max(rows.max(initial=0) + 1 - len(self.slots), 0), np.int32))
        slots[rows] = len(self.recent) + np.arange(len(rows))
        recent = np.concatenate([_whole(self.recent), _whole(flights.records)]).view(self.base.dtype)
        if len(recent) <= RECENT_SHARE * len(self.base):
            return type(self)(self.base, slots, recent)
        merged = np.empty(len(slots), self.base.dtype)
        _whole(merged)[: len(self.base)] = _whole(self.base)
        _whole(merged)[slots >= 0] = _whole(recent)[slots[slots >= 0]]
        return self.of(merged)


@compilable
def flight_at(table: FlightTable, row: int) -> Record:
    return table.base[row] if table.slots[row] < 0 else table.recent[table.slots[row]]


class Timelines(NamedTuple):
    timetable: Timeline
    """By carrier and number, and date."""
    legs: Timeline
    """By aircraft, and scheduled departure."""
    routes: Timeline
    """By route, and actual departure."""
    expected: Timeline
    """The flights that are not cancelled, by scheduled departure."""
    departures: Timeline
    """By actual departure. In place of a row, each has its scheduled departure."""

    @classmethod
    def of(cls, flights: Flights) -> Self:
        ids, entries = identities(flights), _entries(flights, np.arange(len(flights)))
        return cls(
            *(
                Timeline.of(groups[is_in], minutes[is_in], ids[is_in], rows[is_in])
                for is_in, groups, minutes, rows in entries
            )
        )

    def updated(self, rows: Ints, old: Flights, new: Flights) -> Self:
        """The `old` flights are the first of the `new` ones, as they were."""
        ids, timelines, known = identities(new), [], len(old)
        for timeline, before, after in zip(self, _entries(old, rows[:known]), _entries(new, rows), strict=True):
            same = np.all([was == now[:known] for was, now in zip(before, after, strict=True)], axis=0)
            gone, come = before[0] & ~same, after[0] & np.append(~same, np.ones(len(new) - known, bool))
            groups, minutes = (np.append(before[part][gone], after[part][come]) for part in (1, 2))
            values = np.append(np.full(gone.sum(), REMOVED), after[3][come])
            timelines.append(timeline.updated(groups, minutes, np.append(ids[:known][gone], ids[come]), values))
        return type(self)(*timelines)

    def rows_of(self, flights: Flights) -> Ints:
        """`NO_ROW` for those that are not stored."""
        days, rows = flights.flight_date, np.full(len(flights), NO_ROW)
        places, owner = self.timetable.between(paired(flights.carrier, flights.flight_number), days - 1, days)
        same = self.timetable.ids[places] == identities(flights)[owner]
        rows[owner[same]] = self.timetable.rows[places[same]]
        return rows


def identities(flights: Flights) -> Ints:
    return paired(flights.service, flights.flight_date)


def _entries(flights: Flights, rows: Ints) -> list[Entries]:
    every, has_left, no_group = np.ones(len(flights), bool), flights.left < NEVER, np.zeros(len(flights), np.int64)
    return [
        (every, paired(flights.carrier, flights.flight_number), flights.flight_date, rows),
        (flights.tail_number != 0, flights.tail_number, flights.due, rows),
        (has_left, flights.route, flights.left, rows),
        (~flights.cancelled, no_group, flights.due, rows),
        (has_left, no_group, flights.left, flights.due),
    ]


def _whole(records: Records) -> Records:
    """As bytes, which NumPy copies far quicker than fields."""
    return records.view(f"V{records.itemsize}")
