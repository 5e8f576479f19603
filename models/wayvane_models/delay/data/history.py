"""Stored flights and weather, arranged to be asked what was known at any moment."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wayvane_models.core.frames import Frame, is_pandas
from wayvane_models.delay.data.airports import airports
from wayvane_models.delay.data.feed import Feed
from wayvane_models.delay.data.flights import FLIGHT, NAMES, NO_CLOCK, Flights, as_flights, records_of_frame
from wayvane_models.delay.data.timeline import Timeline, hashed, newest_first, paired
from wayvane_models.delay.data.units import HOUR, Floats, Ints, Record, Records
from wayvane_models.delay.features.aircraft import Rotations
from wayvane_models.delay.features.pace import Pace
from wayvane_models.delay.features.performance import RecentPerformance
from wayvane_models.delay.features.traffic import Traffic
from wayvane_models.delay.features.weather import Weather
from wayvane_models.errors import InputError
from wayvane_models.runtime.compiled import compilable, compiled

UNSCHEDULED, GIVEN, STORED = range(3)
"""What `complete` makes of a flight: it lacks part of its schedule, it came with all, or it fits one stored leg."""


class Sources(NamedTuple):
    """What features are read from."""

    places: Floats
    traffic: Traffic
    rotations: Rotations
    performance: RecentPerformance
    pace: Pace
    weather: Weather


class History:
    def __init__(self, flights: Frame, weather: Frame | None = None) -> None:
        self.is_pandas, flights = is_pandas(flights), as_flights(flights)
        records = records_of_frame(flights)
        if len(bad := flights.filter(~is_scheduled(Flights(records)))):
            raise InputError(
                "Every flight of a history needs an origin, a destination, a sched_dep and a sched_arr. "
                f"{bad['carrier'][0]} {bad['flight_number'][0]} on {bad['flight_date'][0]} lacks one."
            )
        self.names = {hashed(name): name for column in NAMES for name in flights[column].unique()}
        self._arrange(records, Weather.of(weather))

    def _arrange(self, records: Records, weather: Weather) -> None:
        self.flights = stored = _in_order(Flights.of(records))
        self.timetable = Timeline.of(paired(stored.carrier, stored.flight_number), stored.flight_date)
        self.feed = Feed.of(stored)
        places, (rotations, turns) = airports().places, Rotations.of(stored)
        performance = RecentPerformance.of(stored, turns)
        pace = Pace.of(stored, performance, places)
        self.sources = Sources(places, Traffic.of(stored), rotations, performance, pace, weather)

    def until(self, moment: int) -> Self:
        """With the flights that were due by then, and no outcome that was not yet known."""
        past, flights = copy(self), self.flights[self.flights.due <= moment]
        flights.dep_delay[flights.left > moment] = flights.arr_delay[flights.landed > moment] = np.nan
        flights.diverted[flights.settled > moment] = False
        past._arrange(flights.records, self.sources.weather)
        return past

    def described(self, flights: Flights) -> pl.DataFrame:
        """What names each stored flight."""
        names = {column: list(map(self.names.get, flights.records[column].tolist())) for column in NAMES[:4]}
        clocks = [f"{minute // HOUR:02}:{minute % HOUR:02}" for minute in flights.sched_dep.tolist()]
        table = pl.DataFrame(names | {"sched_dep": clocks}).cast(pl.String)
        return table.select(pl.Series("flight_date", flights.flight_date).cast(pl.Date), pl.all())

    def legs(self, asked: Records) -> Flights:
        """The stored flights that fit the one flight asked about, in the order of departure."""
        same_day = self.flights[self.flights.flight_date == asked["flight_date"]]
        return same_day[_fits(Flights(asked), same_day)]

    def complete(self, asked: Records) -> tuple[Records, Ints]:
        """The flights, with the gaps filled of each that fits exactly one stored leg; and what became of each."""
        completed, outcomes = np.empty(len(asked), FLIGHT), np.empty(len(asked), np.int64)
        _complete(self.timetable, self.flights.records, asked, completed, outcomes)
        return completed, outcomes


def _in_order(flights: Flights) -> Flights:
    """Ties are broken by the flight itself, so that the order of rows changes nothing."""
    return flights[np.argsort(flights.due.astype(np.int64) << 32 | flights.service >> 32 & 0xFFFFFFFF)]


@compilable
def _fits(asked: Flights | Record, leg: Flights | Record) -> Record:
    origin = (asked.origin == 0) | (asked.origin == leg.origin)
    destination = (asked.destination == 0) | (asked.destination == leg.destination)
    return (asked.carrier == leg.carrier) & (asked.flight_number == leg.flight_number) & origin & destination


@compiled
def _complete(timetable: Timeline, stored: Records, asked: Records, completed: Records, outcomes: Ints) -> None:
    for row, flight in enumerate(completed):
        completed[row] = asked[row]
        day, fitting, found = flight.flight_date, 0, 0
        for place in newest_first(timetable, paired(flight.carrier, flight.flight_number), day - 1, day):
            if _fits(flight, stored[timetable.rows[place]]):
                fitting, found = fitting + 1, timetable.rows[place]
        if fitting == 1:
            _fill(flight, stored[found])
        outcomes[row] = UNSCHEDULED if not is_scheduled(flight) else STORED if fitting == 1 else GIVEN


@compilable
def is_scheduled(flight: Flights | Record) -> Record:
    has_ends = (flight.origin != 0) & (flight.destination != 0)
    return has_ends & (flight.sched_dep > NO_CLOCK) & (flight.sched_arr > NO_CLOCK)


@compilable
def _fill(flight: Record, leg: Record) -> None:
    flight.origin, flight.origin_airport = leg.origin, leg.origin_airport
    flight.destination, flight.destination_airport = leg.destination, leg.destination_airport
    flight.tail_number = flight.tail_number or leg.tail_number
    flight.sched_dep = leg.sched_dep if flight.sched_dep == NO_CLOCK else flight.sched_dep
    flight.sched_arr = leg.sched_arr if flight.sched_arr == NO_CLOCK else flight.sched_arr
    flight.dep_delay = leg.dep_delay if np.isnan(flight.dep_delay) else flight.dep_delay
    flight.arr_delay = leg.arr_delay if np.isnan(flight.arr_delay) else flight.arr_delay
    flight.cancelled, flight.diverted = flight.cancelled or leg.cancelled, flight.diverted or leg.diverted
    flight.timed = flight.sched_dep == leg.sched_dep and flight.sched_arr == leg.sched_arr
    flight.due, flight.block = leg.due, leg.block
