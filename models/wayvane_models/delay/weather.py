"""The latest weather reports at both ends."""

import numpy as np
import polars as pl

from wayvane_models.delay.flights import Flights, encode
from wayvane_models.delay.timeline import Timeline, hashed
from wayvane_models.delay.units import HOUR, Columns, Ints

VALID_FOR = 3 * HOUR
READINGS = ("temp_c", "dewpoint_c", "wind_kt", "gust_kt", "precip_mm", "visibility_km")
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
NAMES = [f"{end}_weather.{detail}" for end in ("origin", "destination") for detail in DETAILS]


class Weather:
    def __init__(self, reports: pl.DataFrame | None) -> None:
        if reports is None:
            reports = pl.DataFrame(schema={"airport": pl.String, "time": pl.Datetime("us", "UTC")})
        reports = reports.with_columns(
            pl.repeat(None, pl.len()).alias(name) for name in READINGS if name not in reports.columns
        )
        reports = reports.with_columns(pl.col(READINGS).cast(pl.Float32)).sort("time")
        available = -(-reports["time"].dt.epoch("us").to_numpy() // 60_000_000)
        self.reports = Timeline(encode(hashed, reports["airport"]), available)
        self.conditions = reports.select(**CONDITIONS).to_numpy(order="c").astype(np.float32)

    def describe(self, flights: Flights, moment: Ints) -> Columns:
        if not len(self.conditions):
            return dict.fromkeys(NAMES, np.full(len(moment), np.nan))
        airports, moments = np.append(flights.origin, flights.destination), np.append(moment, moment)
        rows, exists = self.reports.latest(airports, moments - VALID_FOR, moments, 3)
        reports = np.where(exists[..., None], self.conditions[rows], np.nan)
        values = np.vstack([reports[0].T, np.fmax(reports[1, :, 1], reports[2, :, 1]), np.where(exists[0], 1, np.nan)])
        return dict(zip(NAMES, (*values[:, : len(moment)], *values[:, len(moment) :]), strict=True))
