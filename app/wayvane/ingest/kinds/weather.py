"""Weather reports of airports."""

import polars as pl

from wayvane.ingest.kind import Cell, Column, Kind, Layout
from wayvane.ingest.kinds.flights import is_no_airport

KM_PER_MILE, KNOTS_PER_MPH, MM_PER_INCH = 1.609344, 0.868976, 25.4

NYCFLIGHTS13 = Layout(
    "nycflights13",
    marks="origin temp dewp visib time_hour",
    headers={"airport": "origin", "time": "time_hour", "temp_c": "temp", "dewpoint_c": "dewp", "wind_kt": "wind_speed"}
    | {"gust_kt": "wind_gust", "precip_mm": "precip", "visibility_km": "visib"},
    convert={
        "time": pl.col("time") + pl.duration(hours=1),  # it names the hour in which the report was made
        **{name: (pl.col(name) - 32) / 1.8 for name in ("temp_c", "dewpoint_c")},
        **{name: pl.col(name) * KNOTS_PER_MPH for name in ("wind_kt", "gust_kt")},
        "precip_mm": pl.col("precip_mm") * MM_PER_INCH,
        "visibility_km": pl.col("visibility_km") * KM_PER_MILE,
    },
)

WEATHER = Kind(
    "weather",
    (
        Column("airport", Cell.CODE, "station airport_code iata 机场", True),
        Column("time", Cell.INSTANT, "time_utc timestamp datetime valid", True, past=True),
        Column("temp_c", Cell.NUMBER, "temperature_c 气温 温度"),
        Column("dewpoint_c", Cell.NUMBER, "露点"),
        Column("wind_kt", Cell.NUMBER, "wind_speed_kt wind_knots"),
        Column("gust_kt", Cell.NUMBER, "wind_gust_kt gust_knots"),
        Column("precip_mm", Cell.NUMBER, "precipitation_mm 降水量"),
        Column("visibility_km", Cell.NUMBER, "vis_km"),
    ),
    checks=(is_no_airport("airport"),),
    values=("temp_c", "dewpoint_c", "wind_kt", "gust_kt", "precip_mm", "visibility_km"),
    layouts=(NYCFLIGHTS13,),
)
