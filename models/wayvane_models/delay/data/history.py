"""Stored flights and weather, arranged to be asked what was known at any moment."""

from copy import copy
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wayvane_models.core.frames import Frame, is_pandas
from wayvane_models.delay.data import announcements
from wayvane_models.delay.data.airports import airports
from wayvane_models.delay.data.feed import Feed
from wayvane_models.delay.data.flights import (
    FLIGHT,
    NAMES,
    NO_CLOCK,
    NO_ESTIMATE,
    Flights,
    as_flights,
    records_of_frame,
)
from wayvane_models.delay.data.sums import plus
from wayvane_models.delay.data.table import NO_ROW, FlightTable, Timelines, flight_at, identities
from wayvane_models.delay.data.timeline import Timeline, hashed, newest_first, paired
from wayvane_models.delay.data.units import HOUR, NEVER, Floats, Ints, Mask, Record, Records
from wayvane_models.delay.features import aircraft, pace
from wayvane_models.delay.features.aircraft import Rotations
from wayvane_models.delay.features.pace import Pace
from wayvane_models.delay.features.performance import RecentPerformance
from wayvane_models.delay.features.punctuality import Punctuality
from wayvane_models.delay.features.traffic import Traffic
from wayvane_models.delay.features.weather import Weather
from wayvane_models.errors import InputError
from wayvane_models.runtime.compiled import compilable, compiled

UNSCHEDULED, GIVEN, STORED = range(3)
"""What `complete` makes of a flight: it lacks part of its schedule, it came with all, or it fits one stored leg."""
REBUILD_SHARE = 0.1
"""So large a change is quicker to arrange from the start."""


class Sources(NamedTuple):
    """What features are read from."""

    places: Floats
    traffic: Traffic
    rotations: Rotations
    performance: RecentPerformance
    pace: Pace
    punctuality: Punctuality
    weather: Weather


class History:
    """Takes the columns of `flights`, `weather` and `weather-forecasts`. Of a flight's rows, the last counts."""

    def __init__(self, flights: Frame, weather: Frame | None = None, forecasts: Frame | None = None) -> None:
        self.is_pandas, self.names, self.announcements = is_pandas(flights), dict[int, str](), Timeline.empty()
        self.forecasts = Weather.of(forecasts, are_forecasts=True)
        self._arrange(self._read(flights), Weather.of(weather))

    def updated(
        self, flights: Frame | None = None, weather: Frame | None = None, forecasts: Frame | None = None
    ) -> Self:
        """With these rows too, each in place of any with its key. This history stays as it is."""
        history = copy(self)
        vars(history).pop("flights", None)
        if forecasts is not None and len(forecasts):
            history.forecasts = self.forecasts.updated(forecasts, are_forecasts=True)
        if weather is not None and len(weather):
            history.sources = self.sources._replace(weather=self.sources.weather.updated(weather))
        if flights is not None and len(flights) > REBUILD_SHARE * len(self.table.slots):
            history._arrange(Flights.joined([self.flights, history._read(flights)]), history.sources.weather)
        elif flights is not None and len(flights):
            history._change(_distinct(history._read(flights)))
        return history

    def until(self, moment: int) -> Self:
        """With the flights that were due by then, and no outcome that was not yet known."""
        past, flights = copy(self), self.flights[self.flights.due <= moment]
        flights.dep_delay[flights.left > moment] = flights.arr_delay[flights.landed > moment] = np.nan
        flights.diverted[flights.settled > moment] = False
        past._arrange(Flights.of(flights.records), self.sources.weather)
        return past

    @cached_property
    def flights(self) -> Flights:
        """In the order of their scheduled departures."""
        return _distinct(self.table.take(np.arange(len(self.table.slots))))

    def described(self, flights: Flights) -> pl.DataFrame:
        """What names each stored flight."""
        names = {column: list(map(self.names.get, flights.records[column].tolist())) for column in NAMES[:4]}
        clocks = [f"{minute // HOUR:02}:{minute % HOUR:02}" for minute in flights.sched_dep.tolist()]
        table = pl.DataFrame(names | {"sched_dep": clocks}).cast(pl.String)
        return table.select(pl.Series("flight_date", flights.flight_date).cast(pl.Date), pl.all())

    def legs(self, asked: Records) -> Flights:
        """The stored flights that fit the one flight asked about, in the order of departure."""
        timetable, day = self.timelines.timetable, asked["flight_date"]
        places, _ = timetable.between(paired(asked["carrier"], asked["flight_number"]), day - 1, day)
        same_number = _distinct(self.table.take(timetable.rows[places]))
        return same_number[_fits(Flights(asked), same_number)]

    def complete(self, asked: Records) -> tuple[Records, Ints]:
        """The flights, with the gaps filled of each that fits exactly one stored leg; and what became of each."""
        completed, outcomes = np.empty(len(asked), FLIGHT), np.empty(len(asked), np.int64)
        _complete(self.timelines.timetable, self.table, asked, completed, outcomes)
        return completed, outcomes

    def _read(self, frame: Frame) -> Flights:
        records = records_of_frame(table := as_flights(frame))
        if not (is_whole := is_scheduled(Flights(records))).all():
            bad = table.row(int(is_whole.argmin()), named=True)
            raise InputError(
                "Every flight of a history needs an origin, a destination, and a sched_dep or a sched_arr. "
                f"{bad['carrier']} {bad['flight_number']} on {bad['flight_date']} lacks one."
            )
        # Shared with the histories before and after this one: a name's hash never changes.
        self.names.update((hashed(name), name) for column in NAMES[:4] for name in table[column].unique())
        self.announcements = announcements.updated(self.announcements, table, flights := Flights.of(records))
        flights.estimate_form[:] = flights.estimate[:] = NO_ESTIMATE
        return flights

    def _arrange(self, flights: Flights, weather: Weather) -> None:
        self.flights = flights = _distinct(flights)
        self.table, self.timelines, places = FlightTable.of(flights.records), Timelines.of(flights), airports().places
        aircraft.link(self.table, self.timelines.legs, flights.records)
        performance = RecentPerformance.of(flights)
        pace.expect(performance, flights.records)
        rotations = Rotations(self.table, self.timelines.legs, aircraft.pairings_of(flights))
        self.sources = Sources(
            places,
            Traffic.of(flights),
            rotations,
            performance,
            Pace.of(flights, places),
            Punctuality.of(flights),
            weather,
        )
        self.feed = Feed.of(self.timelines)

    def _change(self, new: Flights) -> None:
        """Besides the flights themselves, their aircraft's next legs and their routes' later departures change."""
        before, sources, rows = self.table, self.sources, self.timelines.rows_of(new)
        order = np.argsort(rows == NO_ROW, kind="stable")
        new, rows, stored = new[order], rows[order], len(before.slots)
        old = before.take(rows[rows != NO_ROW])
        rows[len(old) :] = stored + np.arange(len(new) - len(old))
        timelines, table = self.timelines.updated(rows, old, new), before.with_flights(rows, new)

        both, legs = Flights.joined([old, new]), timelines.legs
        rows = np.union1d(rows, legs.rows[legs.between(both.tail_number, both.due, both.due + aircraft.MEMORY)[0]])
        aircraft.link(table, legs, (linked := table.take(rows)).records)
        change = _difference(before.take(rows[rows < stored]), linked)
        performance = plus(sources.performance, RecentPerformance.of(change))

        is_later = np.zeros(len(table.slots), bool)
        is_later[timelines.routes.rows[timelines.routes.between(both.route, both.landed - 1, NEVER)[0]]] = True
        is_later[rows] = False
        later = np.flatnonzero(is_later)
        rows, flights = np.append(later, rows), Flights.joined([table.take(later), linked])
        pace.expect(performance, flights.records)
        change, kept = _difference(old := before.take(rows[rows < stored]), flights), _differ(old, flights)
        self.table, self.timelines, self.feed = (
            before.with_flights(rows[kept], flights[kept]),
            timelines,
            Feed.of(timelines),
        )
        self.sources = sources._replace(
            traffic=plus(sources.traffic, Traffic.of(change)),
            rotations=Rotations(self.table, legs, sources.rotations.pairings.plus(aircraft.pairings_of(change))),
            performance=performance,
            pace=plus(sources.pace, Pace.of(change, sources.places)),
            punctuality=plus(sources.punctuality, Punctuality.of(change)),
        )


def _distinct(flights: Flights) -> Flights:
    """The last row of each flight, by scheduled departure. The order of rows changes nothing else."""
    ids, lasts = np.unique(identities(flights)[::-1], return_index=True)
    rows = len(flights) - 1 - lasts
    return flights[rows[np.argsort(flights.due[rows].astype(np.int64) << 32 | ids >> 32 & 0xFFFFFFFF)]]


def _differ(old: Flights, new: Flights) -> Mask:
    """For each of the `new` flights, of which the first are the `old` ones."""
    before, after = (each.records.view(np.uint8).reshape(len(each), FLIGHT.itemsize) for each in (old, new))
    return np.append((before != after[: len(old)]).any(axis=1), np.ones(len(new) - len(old), bool))


def _difference(old: Flights, new: Flights) -> Flights:
    """The flights that changed, and with a `sign` of -1, as they were."""
    differ = _differ(old, new)
    (was := old[differ[: len(old)]]).sign[:] = -1
    return Flights.joined([was, new[differ]])


@compilable
def _fits(asked: Flights | Record, leg: Flights | Record) -> Record:
    origin = (asked.origin == 0) | (asked.origin == leg.origin)
    destination = (asked.destination == 0) | (asked.destination == leg.destination)
    return (asked.carrier == leg.carrier) & (asked.flight_number == leg.flight_number) & origin & destination


@compiled
def _complete(timetable: Timeline, stored: FlightTable, asked: Records, completed: Records, outcomes: Ints) -> None:
    for row, flight in enumerate(completed):
        completed[row] = asked[row]
        day, fitting, found = flight.flight_date, 0, 0
        for place in newest_first(timetable, paired(flight.carrier, flight.flight_number), day - 1, day):
            if _fits(flight, flight_at(stored, timetable.rows[place])):
                fitting, found = fitting + 1, timetable.rows[place]
        if fitting == 1:
            _fill(flight, flight_at(stored, found))
        outcomes[row] = UNSCHEDULED if not is_scheduled(flight) else STORED if fitting == 1 else GIVEN


@compilable
def is_scheduled(flight: Flights | Record) -> Record:
    has_ends = (flight.origin != 0) & (flight.destination != 0)
    return has_ends & ((flight.sched_dep > NO_CLOCK) | (flight.sched_arr > NO_CLOCK))


@compilable
def _fill(flight: Record, leg: Record) -> None:
    flight.origin, flight.origin_airport = leg.origin, leg.origin_airport
    flight.destination, flight.destination_airport = leg.destination, leg.destination_airport
    flight.tail_number = flight.tail_number or leg.tail_number
    sched_dep, sched_arr = (
        NO_CLOCK if leg.no_departure else leg.sched_dep,
        NO_CLOCK if leg.no_arrival else leg.sched_arr,
    )
    flight.sched_dep = sched_dep if flight.sched_dep == NO_CLOCK else flight.sched_dep
    flight.sched_arr = sched_arr if flight.sched_arr == NO_CLOCK else flight.sched_arr
    flight.dep_delay = leg.dep_delay if np.isnan(flight.dep_delay) else flight.dep_delay
    flight.arr_delay = leg.arr_delay if np.isnan(flight.arr_delay) else flight.arr_delay
    flight.cancelled, flight.diverted = flight.cancelled or leg.cancelled, flight.diverted or leg.diverted
    flight.timed = flight.sched_dep == sched_dep and flight.sched_arr == sched_arr
    flight.no_departure, flight.no_arrival = leg.no_departure, leg.no_arrival
    flight.due, flight.block = leg.due, leg.block
