"""Airports' weather: reports of what was, and forecasts."""

import re
from dataclasses import replace

import polars as pl

from wayvane.ingest.aviation_codes import (
    CODE,
    KM_PER_MILE,
    UNDATED,
    forecasts_in,
    of_weather_codes,
    readings_of,
    reports_in,
)
from wayvane.ingest.kind import Cell, Check, Column, Kind, Layout, RowWarning
from wayvane.ingest.kinds.flights import is_no_airport
from wayvane.store.tables import READINGS
from wayvane_models.names import airport_code, respelled

KNOTS_PER_MPH, MM_PER_INCH = 0.868976, 25.4
MISSING = (("m", ""), ("t", "0.001"))
"""Stations write M for missing, and T for a trace."""
TAF_HOURS, MAX_PERIOD_HOURS = 30, 24 * 7
CEILINGS = ("BKN", "OVC", "VV")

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


def _number(name: str, aliases: str = "") -> Column:
    return Column(name, Cell.NUMBER, aliases, words=MISSING)


def _code(name: str) -> Column:
    return Column(name, Cell.CODE, words=MISSING[:1])


def _coded(column: str, reading: str) -> pl.Expr:
    """From a cell of weather codes."""

    def read(cells: pl.Series) -> pl.Series:
        known = {cell: of_weather_codes(re.findall(r"[-+A-Z]+", cell))[reading] for cell in cells.unique()}
        return cells.replace_strict(known, return_dtype=READINGS[reading])

    return pl.col(column).fill_null("").map_batches(read, READINGS[reading], is_elementwise=True)


def _or_else(**others: pl.Expr) -> dict[str, pl.Expr]:
    return {name: pl.coalesce(name, other) for name, other in others.items()}


IOWA_REPORTS = Layout(
    "Iowa Mesonet reports",
    marks="station valid",
    extra=(
        *map(
            _number,
            [
                "tmpf",
                "dwpf",
                "tmpc",
                "dwpc",
                "sknt",
                "sped",
                "gust",
                "gust_mph",
                "p01i",
                "p01m",
                "vsby",
                "skyl1",
                "skyl2",
                "skyl3",
                "skyl4",
            ],
        ),
        *map(_code, ("skyc1", "skyc2", "skyc3", "skyc4", "wxcodes")),
    ),
    convert=_or_else(
        temp_c=pl.coalesce("tmpc", (pl.col("tmpf") - 32) / 1.8),
        dewpoint_c=pl.coalesce("dwpc", (pl.col("dwpf") - 32) / 1.8),
        wind_kt=pl.coalesce("sknt", pl.col("sped") * KNOTS_PER_MPH),
        gust_kt=pl.coalesce("gust", pl.col("gust_mph") * KNOTS_PER_MPH),
        precip_mm=pl.coalesce("p01m", pl.col("p01i") * MM_PER_INCH),
        visibility_km=pl.col("vsby") * KM_PER_MILE,
        ceiling_ft=pl.min_horizontal(pl.when(pl.col(f"skyc{n}").is_in(CEILINGS)).then(f"skyl{n}") for n in range(1, 5)),
        **{
            name: pl.when(pl.col("wxcodes").is_not_null()).then(_coded("wxcodes", name)) for name in ("thunder", "snow")
        },
    ),
)
_layers = pl.col("skyl").str.extract_all(r"\d+|NONE|NULL").list.eval(pl.element().cast(pl.Float64, strict=False))
_lowest = pl.col("skyc").str.extract_all("[A-Z]+").list.eval(pl.element().is_in(CEILINGS).arg_true()).list.first()
_is_tempo = pl.coalesce("is_tempo", pl.col("ftype").str.contains("TEMP|PROB"), False)
IOWA_FORECASTS = Layout(
    "Iowa Mesonet forecasts",
    marks="station valid fx_valid",
    headers={"issued": "valid", "time": "fx_valid", "until": "fx_valid_end"},
    extra=(*map(_number, ("sknt", "gust", "visibility")), *map(_code, ("presentwx", "skyc", "skyl", "ftype"))),
    convert={
        "is_tempo": _is_tempo,
        "until": pl.when(_is_tempo).then("until").otherwise(pl.col("issued") + pl.duration(hours=TAF_HOURS)),
        "wind_kt": pl.col("sknt"),
        "gust_kt": pl.when(pl.col("gust") > 0).then("gust"),
        "visibility_km": pl.col("visibility") * KM_PER_MILE,
        "ceiling_ft": _layers.list.get(_lowest, null_on_oob=True),
        **{name: _coded("presentwx", name) for name in ("precip_mm", "thunder", "snow")},
    },
)
IN_CODE = Layout(
    "METAR or TAF",
    marks=UNDATED,
    extra=(Column(UNDATED, Cell.FLAG),),
    row_warnings=(RowWarning("the code gives only a day of the month, and the latest is taken", pl.col(UNDATED)),),
)


def _tidy_reports(rows: pl.DataFrame) -> pl.DataFrame:
    """A raw report fills the readings that the columns lack."""
    rows = rows.with_columns(respelled(rows["airport"], airport_code))
    if rows[CODE].null_count() == len(rows):
        return rows
    return rows.with_columns(pl.col(each.name).fill_null(each) for each in readings_of(rows[CODE]))


def _tidy_forecasts(rows: pl.DataFrame) -> pl.DataFrame:
    """A period becomes its hours, up to the next lasting one. Where a passing one lies over it, they are averaged."""
    rows, issue = rows.with_columns(respelled(rows["airport"], airport_code)), ("airport", "issued")
    if rows["until"].null_count() == len(rows):
        return rows
    passing, start = pl.col("is_tempo").fill_null(False), pl.col("time").dt.truncate("1h")
    following = pl.when(~passing).then(start.shift(-1).over(*issue, passing, order_by="time"))
    end = pl.min_horizontal(pl.col("until").fill_null(start + pl.duration(hours=1)), following)
    hours = rows.with_columns(time=pl.datetime_ranges(start, end, "1h", closed="left")).explode("time")
    merged = {name: pl.col(name).max() if kind == pl.Boolean else pl.mean(name) for name, kind in READINGS.items()}
    merged |= {"ceiling_ft": pl.min("ceiling_ft"), "gust_kt": pl.max("gust_kt")}
    others = pl.exclude(*issue, "time", *merged).first()
    return hours.drop_nulls("time").group_by(*issue, "time", maintain_order=True).agg(others, **merged)


AIRPORT = Column("airport", Cell.CODE, "station airport_code iata icao 机场", True)
READING_COLUMNS = (
    _number("temp_c", "temperature_c 气温 温度"),
    _number("dewpoint_c", "露点"),
    _number("wind_kt", "wind_speed_kt wind_knots"),
    _number("gust_kt", "wind_gust_kt gust_knots"),
    _number("precip_mm", "precipitation_mm 降水量"),
    _number("visibility_km", "vis_km"),
    _number("ceiling_ft", "cloud_ceiling_ft"),
    Column("thunder", Cell.FLAG, "thunderstorm 雷暴"),
    Column("snow", Cell.FLAG, "snowing 降雪"),
)

WEATHER = Kind(
    "weather",
    (
        AIRPORT,
        Column("time", Cell.INSTANT, "time_utc timestamp datetime valid", True, past=True),
        *READING_COLUMNS,
        Column(CODE, Cell.ANY, "raw_text raw_metar", is_stored=False),
    ),
    checks=(is_no_airport("airport"),),
    decode=reports_in,
    values=tuple(READINGS),
    tidy=_tidy_reports,
    layouts=(NYCFLIGHTS13, replace(IOWA_FORECASTS, belongs_to="weather-forecasts"), IOWA_REPORTS, IN_CODE),
)

WEATHER_FORECASTS = Kind(
    "weather-forecasts",
    (
        AIRPORT,
        Column("issued", Cell.INSTANT, "issued_at issue_time 发布时间", True, past=True),
        Column("time", Cell.INSTANT, "time_utc timestamp datetime valid valid_time valid_from 预报时间", True),
        *READING_COLUMNS,
        Column("until", Cell.INSTANT, "valid_to valid_until", is_stored=False),
        Column("is_tempo", Cell.FLAG, is_stored=False),
    ),
    checks=(
        is_no_airport("airport"),
        Check(
            "time", "is long before the forecast was issued", pl.col("time") < pl.col("issued") - pl.duration(days=1)
        ),
        Check(
            "until",
            "is not within a week after the time",
            ~(pl.col("until") - pl.col("time")).dt.total_hours().is_between(0, MAX_PERIOD_HOURS),
        ),
    ),
    decode=forecasts_in,
    values=tuple(READINGS),
    tidy=_tidy_forecasts,
    layouts=(IOWA_FORECASTS, IN_CODE),
)
