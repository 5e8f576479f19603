"""What is read off a flight's curve."""

import math

import numpy as np

from wayvane_models.delay.curves import Curves, chance_of, delay_with
from wayvane_models.delay.data.cases import Stage, least_delay
from wayvane_models.delay.data.flights import LATE
from wayvane_models.delay.data.units import Floats, Ints, Record, Records
from wayvane_models.delay.features.describe import NAMES
from wayvane_models.runtime.compiled import compilable, compiled

GRADES = 5
INFORMATION = ("traffic", "weather", "aircraft", "overdue", "departure", "forecast", "announced")
FORECAST_BIT, ANNOUNCED_BIT = (1 << INFORMATION.index(name) for name in ("forecast", "announced"))
WEATHER_BIT = 1 << INFORMATION.index("weather")
FORECAST = np.dtype(
    [
        ("probabilities", "f8", GRADES),  # all but `cancellation` are about a flight that arrives
        ("late", "f8"),
        ("median", "i8"),
        ("p90", "i8"),
        ("cancellation", "f8"),
        ("information", "i8"),  # a bit for each of `INFORMATION` that there was, besides the schedule
        ("fell_back", "?"),  # whether the prior answered in place of the method, which had not learned the stage
    ],
    align=True,
)
_HERE, _THERE, _AIRCRAFT, _OVERDUE = map(
    NAMES[Stage.HOURS].index,
    ("origin_weather.reported", "destination_weather.reported", "aircraft.state_1", "departure.overdue"),
)


@compiled
def read_off(
    curves: Curves,
    cuts: Ints,
    flights: Records,
    views: Records,
    informed: bool,
    rows: Ints,
    forecasts: Records,
    over: Floats,
) -> None:
    """Into those rows of the forecasts. In `over`, each delay gives way to its chance. The prior is not `informed`."""
    for case, row in enumerate(rows):
        forecast, before = forecasts[row], 1.0
        possible = chance_of(curves, case, least_delay(flights[case], views[case])) if informed else 1.0
        for grade in range(GRADES):
            reached = min(chance_of(curves, case, cuts[grade]) / possible, 1) if grade < len(cuts) else 0.0
            forecast.probabilities[grade], before = before - reached, reached
        forecast.late = min(chance_of(curves, case, LATE) / possible, 1)
        forecast.median = math.floor(delay_with(curves, case, 0.5 * possible))
        forecast.p90 = math.floor(delay_with(curves, case, 0.1 * possible))
        for column, delay in enumerate(over[row]):
            over[row, column] = min(chance_of(curves, case, delay) / possible, 1)


@compiled
def note_information(views: Records, features: Floats, rows: Ints, forecasts: Records) -> None:
    for case, row in enumerate(rows):
        forecasts[row].information |= _information(views[case], features[case])


@compilable
def bits(flags: tuple[bool, ...]) -> int:
    packed = 0
    for place, flag in enumerate(flags):
        packed |= flag << place
    return packed


@compilable
def _information(view: Record, row: Floats) -> int:
    if view.stage == Stage.SCHEDULE:
        return 0
    weather, soon = row[_HERE] > 0 or row[_THERE] > 0, view.stage == Stage.HOURS
    aircraft, overdue = soon and not np.isnan(row[_AIRCRAFT]), soon and row[_OVERDUE] > 0
    return bits((view.live, weather, aircraft, overdue, view.stage == Stage.DEPARTED))
