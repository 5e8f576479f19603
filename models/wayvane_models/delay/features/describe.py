"""What is known of a flight at a moment, as numbers named `topic.detail`. Nothing after the moment reaches them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from wayvane_models.delay.data.airports import miles_between
from wayvane_models.delay.data.cases import Cases, Stage
from wayvane_models.delay.data.history import History, Sources
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Ints, Mask, Record, Records, put
from wayvane_models.delay.features import aircraft, pace, traffic, weather
from wayvane_models.delay.features import performance as performance
from wayvane_models.runtime.compiled import compilable, compiled

Names = tuple[str, ...]

DAY_START = 4 * HOUR
"""An airline's day runs from about four in the morning."""
TIMETABLE = (
    *(f"timetable.{name}" for name in ("departure", "arrival", "weekday", "saturday", "block", "miles", "eastward")),
    "padding.over_distance",
)
NEWS = (*TIMETABLE, *traffic.NAMES, *performance.NAMES, *pace.NAMES, *weather.NAMES, "clock.now")
NAMES: dict[Stage, Names] = {
    Stage.SCHEDULE: TIMETABLE,
    Stage.DAY: (*NEWS, "clock.lead"),
    Stage.HOURS: (*NEWS, "clock.lead", "departure.overdue", *aircraft.NAMES),
    Stage.DEPARTED: (*NEWS, *traffic.AT_PUSHBACK, "departure.delay"),
}


@dataclass(frozen=True)
class Features:
    names: Names
    matrix: Floats
    """A row for each case. What is unknown is NaN."""

    @classmethod
    def of(cls, history: History, stage: Stage, cases: Cases) -> Self:
        matrix = np.empty((len(cases), len(NAMES[stage])), np.float32)
        _describe(history.sources, int(stage), cases.flights.records, cases.views.records, matrix)
        return cls(NAMES[stage], matrix)

    def __getitem__(self, name: str) -> Floats:
        return self.matrix[:, self.names.index(name)]

    def __or__(self, more: Self) -> Self:
        return type(self)(self.names + more.names, np.hstack([self.matrix, more.matrix]))

    def rows(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(self.names, self.matrix[rows])

    def table(self, names: Names) -> Floats:
        return self.matrix if names == self.names else self.matrix.take(_columns(self.names, names), axis=1)


@lru_cache(64)
def _columns(names: Names, wanted: Names) -> Ints:
    return np.array([*map(names.index, wanted)])


@compiled
def _describe(sources: Sources, stage: int, flights: Records, views: Records, matrix: Floats) -> None:
    """Writes each row in the order of `NAMES`."""
    places = sources.places
    for case, flight in enumerate(flights):
        view, row = views[case], matrix[case]
        for column in range(len(row)):
            row[column] = np.nan
        at = _timetable(places, flight, row)
        if stage == Stage.SCHEDULE:
            continue
        # Without live news, the history is asked about a time at which nothing happened.
        moment, lead = view.moment if view.live else -NEVER, flight.due - view.moment
        at = traffic.describe(sources.traffic, flight, moment, row, at)
        at = performance.describe(sources.performance, flight, moment, row, at)
        at = pace.describe(sources.pace, places, flight, moment, row, at)
        at = weather.describe(sources.weather, flight, moment, row, at)
        at = put(row, at, (float((flight.sched_dep - lead - DAY_START) % DAY),))
        if stage == Stage.DEPARTED:
            row[traffic.at_pushback(sources.traffic, flight, moment, row, at)] = flight.dep_delay
            continue
        at = put(row, at, (max(lead, 0.0),))
        if stage == Stage.HOURS:
            at = put(row, at, (max(-lead, 0.0),))
            departures = sources.traffic.departures
            aircraft.describe(sources.rotations, sources.performance, departures, places, flight, moment, row, at)


@compilable
def _timetable(places: Floats, flight: Record, row: Floats) -> int:
    origin, destination = flight.origin_airport, flight.destination_airport
    miles, weekday = miles_between(places, origin, destination), (flight.flight_date + 3) % 7
    eastward = (places[destination, 1] - places[origin, 1] + 180) % 360 - 180
    clocks = (flight.sched_dep - DAY_START) % DAY, (flight.sched_arr - DAY_START) % DAY
    at = put(row, put(row, 0, clocks), (weekday, int(weekday == 5)))
    return put(row, at, (1.0 * flight.block, miles, eastward, flight.block - miles / aircraft.MILES_A_MINUTE))
