"""The latest weather reports at both ends."""

from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from wayvane_models.core.features import Feature
from wayvane_models.core.frames import INSTANT, Frame, as_polars
from wayvane_models.delay.data.flights import encode
from wayvane_models.delay.data.timeline import REMOVED, Timeline, hashed, newest_first
from wayvane_models.delay.data.units import HOUR, Floats, Record, put
from wayvane_models.names import airport_code
from wayvane_models.runtime.compiled import compilable

VALID_FOR = 3 * HOUR
READINGS = ("temp_c", "dewpoint_c", "wind_kt", "gust_kt", "precip_mm", "visibility_km", "ceiling_ft")
COLUMNS: dict[str, Any] = {"airport": pl.String, "time": INSTANT, **dict.fromkeys(READINGS, pl.Float32)}
COLUMNS |= {"issued": INSTANT, "thunder": pl.Boolean, "snow": pl.Boolean}
HAS_READINGS = pl.any_horizontal(pl.col(*READINGS, "thunder", "snow").is_not_null())
CONDITIONS = {
    "wind": pl.max_horizontal("wind_kt", "gust_kt"),
    "rain": pl.col("precip_mm"),
    "visibility": pl.col("visibility_km").clip(upper_bound=16),
    "dryness": pl.col("temp_c") - pl.col("dewpoint_c"),
    "frost": (3 - pl.col("temp_c")).clip(lower_bound=0),
    "snow": (3 - pl.col("temp_c")).clip(lower_bound=0) * (pl.col("precip_mm") > 0),
    "humidity": (pl.col("dewpoint_c") - 15).clip(lower_bound=0),
    "low_cloud": pl.when(HAS_READINGS).then((1 - pl.col("ceiling_ft") / 3000).clip(lower_bound=0).fill_null(0)),
    "thunder": pl.col("thunder").cast(pl.Float32),
    "snowfall": pl.when(pl.col("snow").fill_null((pl.col("temp_c") < 1.5) & (pl.col("precip_mm") > 0)))
    .then(1 + pl.col("precip_mm").fill_null(0).clip(0, 3))
    .when(HAS_READINGS)
    .then(0),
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
RAIN, SNOWFALL = map(DETAILS.index, ("rain", "snowfall"))


class Weather(NamedTuple):
    """Reports or forecasts. Those of one minute are told apart by their second, or by when they were issued."""

    reports: Timeline
    conditions: Floats

    @classmethod
    def of(cls, weather: Frame | None, *, are_forecasts: bool = False) -> Self:
        empty = cls(Timeline.empty(), np.zeros((0, len(CONDITIONS)), np.float32))
        return empty if weather is None else empty.updated(weather, are_forecasts=are_forecasts)

    def updated(self, weather: Frame, *, are_forecasts: bool = False) -> Self:
        """A row without any reading is no report."""
        stamp = "issued" if are_forecasts else "time"
        reports = as_polars(weather, COLUMNS, required=["airport", "time", stamp]).drop_nulls({"time", stamp})
        seconds, ids = (reports[name].dt.epoch("s").to_numpy() for name in ("time", stamp))
        conditions = np.array(reports.select(**CONDITIONS).to_numpy(), np.float32, order="C")
        rows = np.where(np.isnan(conditions[:, SNOWFALL]), REMOVED, len(self.conditions) + np.arange(len(reports)))
        airports = encode(lambda code: hashed(airport_code(code.upper())), reports["airport"])
        timeline = self.reports.updated(airports, -(-seconds // 60), ids, rows)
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
