"""The latest weather reports at both ends."""

from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from wayvane_models.core.features import Feature
from wayvane_models.core.frames import INSTANT, Frame, as_polars
from wayvane_models.delay.data.flights import encode
from wayvane_models.delay.data.timeline import Timeline, hashed, newest_first
from wayvane_models.delay.data.units import HOUR, Floats, Record, put
from wayvane_models.runtime.compiled import compilable

VALID_FOR = 3 * HOUR
READINGS = ("temp_c", "dewpoint_c", "wind_kt", "gust_kt", "precip_mm", "visibility_km")
COLUMNS: dict[str, Any] = {"airport": pl.String, "time": INSTANT, **dict.fromkeys(READINGS, pl.Float32)}
CONDITIONS = {
    "wind": pl.max_horizontal("wind_kt", "gust_kt"),
    "rain": pl.col("precip_mm"),
    "visibility": pl.col("visibility_km").clip(upper_bound=16),
    "dryness": pl.col("temp_c") - pl.col("dewpoint_c"),
    "frost": (3 - pl.col("temp_c")).clip(lower_bound=0),
    "snow": (3 - pl.col("temp_c")).clip(lower_bound=0) * (pl.col("precip_mm") > 0),
    "humidity": (pl.col("dewpoint_c") - 15).clip(lower_bound=0),
}
"""What hinders flying. The plain temperature would only let a model learn the training days by heart."""
DETAILS = (*CONDITIONS, "rain_before", "reported")
EFFECTS = {"visibility": -1, "dryness": -1, "reported": 0}
"""The others can only add to a delay."""
FEATURES = tuple(
    Feature(f"{end}_weather.{detail}", EFFECTS.get(detail, 1))
    for end in ("origin", "destination")
    for detail in DETAILS
)
RAIN = DETAILS.index("rain")


class Weather(NamedTuple):
    reports: Timeline
    conditions: Floats

    @classmethod
    def of(cls, weather: Frame | None) -> Self:
        none = np.zeros(0, np.int64)
        empty = cls(Timeline.of(none, none, none, none), np.zeros((0, len(CONDITIONS)), np.float32))
        return empty if weather is None else empty.updated(weather)

    def updated(self, weather: Frame) -> Self:
        reports = as_polars(weather, COLUMNS, required=["airport", "time"]).drop_nulls("time")
        seconds, rows = reports["time"].dt.epoch("s").to_numpy(), len(self.conditions) + np.arange(len(reports))
        timeline = self.reports.updated(encode(hashed, reports["airport"]), -(-seconds // 60), seconds, rows)
        conditions = np.array(reports.select(**CONDITIONS).to_numpy(), np.float32, order="C")
        return type(self)(timeline, np.concatenate([self.conditions, conditions]))


@compilable
def describe(weather: Weather, flight: Record, moment: int, row: Floats, at: int) -> int:
    """What was not reported stays as it is in the row."""
    for airport in (flight.origin, flight.destination):
        rain_before = np.nan
        for back, place in enumerate(newest_first(weather.reports, airport, moment - VALID_FOR, moment)):
            if back == 3:
                break
            conditions = weather.conditions[weather.reports.rows[place]]
            if back:
                rain_before = np.fmax(rain_before, conditions[RAIN])
            else:
                put(row, at, conditions)
            put(row, at + len(conditions), (rain_before, 1.0))
        at += len(DETAILS)
    return at
