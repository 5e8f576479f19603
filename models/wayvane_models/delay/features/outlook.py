"""The weather that a flight will meet: reports up to the moment of asking, and after it the newest forecasts.

Few have an archive of forecasts. So where training finds none it takes the reports that came later, and spoils them.
"""

import numpy as np

from wayvane_models.core.features import Feature, Features, names_of
from wayvane_models.delay.data.cases import Cases
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.timeline import newest_first
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Ints, Records
from wayvane_models.delay.features.weather import CONDITIONS, EFFECTS, Weather
from wayvane_models.runtime.compiled import compilable, compiled

SPANS = {"4h": 4 * HOUR, "10h": 10 * HOUR}
"""Each ends an hour after the flight's scheduled time at that airport."""
FEATURES = tuple(
    Feature(f"{end}_outlook.{name}_{span}", EFFECTS.get(name, 1))
    for end in ("origin", "destination")
    for span in SPANS
    for name in CONDITIONS
)
NAMES, MINUTES, WIDTH = names_of(FEATURES), tuple(SPANS.values()), len(CONDITIONS)
MAX_AGE = 7 * DAY
"""Of a forecast that is used."""


def outlook_of(history: History, cases: Cases, shifts: Ints | None = None) -> Features:
    """Means over each span; NaN for an airport without a forecast. `shifts`, for training, mistime the reports."""
    matrix, counts = np.empty((len(cases), len(NAMES)), np.float32), np.empty(WIDTH, np.float32)
    shifts = np.full(len(cases), NEVER) if shifts is None else shifts
    _describe(
        history.sources.weather, history.forecasts, cases.flights.records, cases.views.records, shifts, matrix, counts
    )
    return Features(NAMES, matrix)


@compiled
def _describe(
    reports: Weather, forecasts: Weather, flights: Records, views: Records, shifts: Ints, matrix: Floats, counts: Floats
) -> None:
    for case, flight in enumerate(flights):
        as_of, at = views[case].as_of, 0
        for airport, time in ((flight.origin, flight.due + 0), (flight.destination, flight.due + flight.block)):
            for span in MINUTES:
                sums, start, end = matrix[case, at : at + WIDTH], time + HOUR - span, time + HOUR
                for column in range(WIDTH):
                    sums[column] = counts[column] = 0
                ahead = _add_forecasts(forecasts, airport, max(start, as_of), end, as_of, sums, counts)
                if not ahead and shifts[case] < NEVER:
                    ahead = _add_reports(
                        reports, airport, max(start, as_of) + shifts[case], end + shifts[case], sums, counts
                    )
                _add_reports(reports, airport, start, min(end, as_of), sums, counts)
                for column in range(WIDTH):
                    sums[column] = sums[column] / counts[column] if ahead else np.nan
                at += WIDTH


@compilable
def _add_reports(reports: Weather, airport: int, after: int, until: int, sums: Floats, counts: Floats) -> int:
    places = newest_first(reports.reports, airport, after, until)
    for place in places:
        _add(reports.conditions[reports.reports.rows[place]], sums, counts)
    return len(places)


@compilable
def _add_forecasts(
    forecasts: Weather, airport: int, after: int, until: int, as_of: int, sums: Floats, counts: Floats
) -> int:
    """For each time, the newest that had been issued."""
    timeline, found, last_key = forecasts.reports, 0, 0
    for place in newest_first(timeline, airport, after, until):
        if timeline.keys[place] != last_key and 60 * (as_of - MAX_AGE) <= timeline.ids[place] <= 60 * as_of:
            _add(forecasts.conditions[timeline.rows[place]], sums, counts)
            found, last_key = found + 1, timeline.keys[place]
    return found


@compilable
def _add(conditions: Floats, sums: Floats, counts: Floats) -> None:
    for column, value in enumerate(conditions):
        if value == value:
            sums[column] += value
            counts[column] += 1
