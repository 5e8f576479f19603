"""From the times in a log to a flight's date, its local scheduled times and its delays.

A time comes as `HH:MM`, or as a timestamp with or without an offset. One without is on its airport's clock.
"""

from collections.abc import Callable
from datetime import timedelta

import polars as pl

from wayvane_models.names import zone_of

ENDS = {"dep": "origin", "arr": "destination"}
TIMES = [f"{when}_{end}" for when in ("sched", "actual") for end in ENDS]
CLOCK_LENGTH, LOCAL_LENGTH = len("17:15"), len("2026-07-18T17:15")
DAY, EARLIEST = 1440, -180
"""A bare time of day is taken to lie from so many minutes before the scheduled one, and within a day of that."""
MOMENT = pl.Datetime("us")


def resolved(rows: pl.DataFrame) -> pl.DataFrame:
    """Afterwards scheduled times are `HH:MM`, and a delay that was not given is worked out from an actual time."""
    lengths = {name: rows[name].str.len_bytes() for name in TIMES if name in rows.columns}
    if not any(((length > CLOCK_LENGTH) | (length > 0) & ("actual" in name)).any() for name, length in lengths.items()):
        return rows
    zones = {end: zones_of(rows[airport]) for end, airport in ENDS.items()}
    local = {name: on_local_clock(rows[name], zones[name[-3:]]) for name in lengths}
    given, stamped = pl.col("flight_date"), pl.lit(local["sched_dep"]).dt.date()
    stamped = pl.when(pl.col("sched_dep").is_null()).then(pl.lit(local["sched_arr"]).dt.date()).otherwise(stamped)
    is_near = ((stamped - given).dt.total_days().abs() <= 1).fill_null(stamped.is_not_null())
    rows = rows.with_columns(pl.when(is_near).then(stamped).otherwise(given).alias("flight_date"))
    rows = rows.with_columns(_clock(name, times) for name, times in local.items())
    for end, zone in zones.items():
        if f"actual_{end}" in local:
            rows = _with_delay(rows, end, local[f"sched_{end}"], local[f"actual_{end}"], zone)
    return rows


def zones_of(airports: pl.Series) -> pl.Series:
    known = {code: zone_of(code) for code in airports.unique().drop_nulls()}
    return airports.replace_strict(known, default=None, return_dtype=pl.String)


def on_local_clock(times: pl.Series, zones: pl.Series) -> pl.Series:
    """Null for a bare time of day, and for one in UTC at an airport whose zone is not known."""
    written = times.str.head(LOCAL_LENGTH).str.to_datetime("%Y-%m-%dT%H:%M", time_unit="us", strict=False)
    if not (has_offset := times.str.len_bytes() > LOCAL_LENGTH).any():
        return written
    instants = times.str.to_datetime("%Y-%m-%dT%H:%M%:z", time_unit="us", time_zone="UTC", strict=False)
    here = _by_zone(instants, zones, lambda part, zone: part.dt.convert_time_zone(zone).dt.replace_time_zone(None))
    as_written = ~has_offset | (zones.is_null() & ~times.str.ends_with("+00:00"))
    return written.zip_with(as_written.fill_null(False), here)


def minutes_of(clock: pl.Expr) -> pl.Expr:
    return clock.str.head(2).cast(pl.Int16) * 60 + clock.str.slice(3, 2).cast(pl.Int16)


def next_at(clock: pl.Expr, planned: pl.Expr, earliest: pl.Expr | int = EARLIEST) -> pl.Expr:
    """The first moment with this time of day, from `earliest` minutes after the planned one."""
    ahead = minutes_of(clock).cast(pl.Int64) - planned.dt.epoch("s") // 60
    return planned + pl.duration(minutes=(ahead - earliest) % DAY + earliest)


def departure() -> pl.Expr:
    """The scheduled one, on the origin's clock."""
    return pl.col("flight_date").cast(MOMENT) + pl.duration(minutes=minutes_of(pl.coalesce("sched_dep", "sched_arr")))


def _clock(name: str, local: pl.Series) -> pl.Expr:
    is_bare = pl.col(name).str.len_bytes() == CLOCK_LENGTH
    return pl.when(is_bare).then(name).otherwise(pl.lit(local).dt.strftime("%H:%M")).alias(name)


def _with_delay(rows: pl.DataFrame, end: str, planned: pl.Series, actual: pl.Series, zones: pl.Series) -> pl.DataFrame:
    """An arrival's bare time is read as the one nearest to the departure's delay."""
    scheduled, clock, real = pl.col(f"sched_{end}"), pl.col(f"actual_{end}"), pl.lit(actual)
    earliest = EARLIEST if end == "dep" else (pl.col("dep_delay").cast(pl.Int64) - DAY // 2).fill_null(EARLIEST)
    plan = departure() if end == "dep" else pl.coalesce(pl.lit(planned), next_at(scheduled, departure(), -DAY // 4))
    if end == "arr":  # a bare arrival's day is in doubt, and an actual timestamp tells it
        plan = pl.coalesce(pl.lit(planned), next_at(scheduled, real, 1 - earliest - DAY), plan)
    is_blank = (clock == "00:00") & pl.lit(planned).is_not_null()  # a timestamp of 0
    both = rows.select(plan=plan, real=pl.coalesce(real, pl.when(~is_blank).then(next_at(clock, plan, earliest))))
    plan_utc, real_utc = (_by_zone(times, zones.fill_null("UTC"), _to_utc) for times in both)
    delay = pl.when(scheduled.is_not_null()).then(pl.lit((real_utc - plan_utc).dt.total_minutes()))
    return rows.with_columns(pl.col(f"{end}_delay").fill_null(delay))


def _to_utc(local: pl.Series, zone: str) -> pl.Series:
    """Of a repeated hour, the first pass is meant. A time that summer time skips is on the old clock."""
    zoned = [
        (local + shift).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        for shift in (timedelta(), timedelta(hours=1))
    ]
    return zoned[0].fill_null(zoned[1]).dt.convert_time_zone("UTC").dt.replace_time_zone(None)


def _by_zone(times: pl.Series, zones: pl.Series, convert: Callable[[pl.Series, str], pl.Series]) -> pl.Series:
    converted = pl.Series(dtype=MOMENT).extend_constant(None, len(times))
    for zone, rows in zones.to_frame("zone").with_row_index().drop_nulls().group_by("zone"):
        converted.scatter(rows["index"], convert(times[rows["index"]], zone[0]))
    return converted
