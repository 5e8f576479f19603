"""What is known of a flight at a moment, as numbers named `topic.detail`. Nothing after the moment reaches them."""

import numpy as np

from wayvane_models.core.features import Feature, Features, names_of
from wayvane_models.delay.data.airports import miles_between
from wayvane_models.delay.data.cases import Cases, Stage
from wayvane_models.delay.data.flights import MILES_A_MINUTE
from wayvane_models.delay.data.history import History, Sources
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Record, Records, put
from wayvane_models.delay.features import aircraft, pace, punctuality, target_encoding, traffic, weather
from wayvane_models.delay.features import performance as performance
from wayvane_models.runtime.compiled import compilable, compiled

DAY_START = 4 * HOUR
"""An airline's day runs from about four in the morning."""
TIMETABLE = (
    *(
        Feature(f"timetable.{name}", shared=False)
        for name in ("departure", "arrival", "weekday", "saturday", "block", "miles", "eastward")
    ),
    Feature("padding.over_distance", monotone=-1, shared=False),
)
NEWS = (
    *TIMETABLE,
    *traffic.FEATURES,
    *performance.FEATURES,
    *pace.FEATURES,
    *punctuality.FEATURES,
    *weather.FEATURES,
    Feature("clock.now"),
)
LEAD = Feature("clock.lead", shared=False)
FEATURES = {
    Stage.SCHEDULE: TIMETABLE,
    Stage.DAY: (*NEWS, LEAD),
    Stage.HOURS: (*NEWS, LEAD, Feature("departure.overdue", shared=False), *aircraft.FEATURES),
    Stage.DEPARTED: (*NEWS, *traffic.AT_PUSHBACK, Feature("departure.delay", shared=False)),
}
NAMES = {stage: names_of(features) for stage, features in FEATURES.items()}
DECLARED = {each.name: each for features in (*FEATURES.values(), target_encoding.FEATURES) for each in features}


def features_of(history: History, stage: Stage, cases: Cases) -> Features:
    matrix = np.empty((len(cases), len(NAMES[stage])), np.float32)
    _describe(history.sources, int(stage), cases.flights.records, cases.views.records, matrix)
    return Features(NAMES[stage], matrix)


@compiled
def _describe(sources: Sources, stage: int, flights: Records, views: Records, matrix: Floats) -> None:
    """Writes each row in the order of `FEATURES`."""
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
        at = punctuality.describe(sources.punctuality, flight, moment, row, at)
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
    return put(row, at, (1.0 * flight.block, miles, eastward, flight.block - miles / MILES_A_MINUTE))
