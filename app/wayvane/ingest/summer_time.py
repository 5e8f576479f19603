"""The hour that comes twice when clocks are put back. Its count is the sum of its two passes."""

from datetime import datetime
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from wayvane.ingest.rows import FILE, PART

KEY = ["timestamp", "hub"]
HOURS = (22, 23, 0, 1, 2, 3)
"""At which clocks are put back."""
FIRST, SECOND = "first", "second"


@lru_cache(1 << 16)
def comes_twice(moment: datetime) -> bool:
    """Whether clocks are put back over this moment anywhere."""
    return moment.hour in HOURS and any(_is_put_back(zone, moment) for zone in _zones())


def with_passes(rows: pl.DataFrame) -> pl.DataFrame:
    """`passes` comes with each row's offset, and leaves with what tells its pass, if it has one.

    Without offsets, two rows of one file are two passes, unless the hub is counted by the day or often has two rows.
    """
    time, passes = pl.col("timestamp"), pl.col("passes")
    if rows["passes"].null_count() == len(rows) == rows.n_unique(KEY):
        return rows
    is_pair = pl.len().over(*KEY, FILE, PART) == 2
    rows = rows.with_columns(is_pair=is_pair & passes.is_null() & (time != time.dt.truncate("1d")).any().over("hub"))
    rows = rows.with_columns(
        pl.col("is_pair") & (pl.col("is_pair").mean().over("hub") < 0.5).or_(time.n_unique().over("hub") <= 2)
    )
    maybe = rows.filter(pl.col("is_pair") | passes.is_not_null(), time.dt.hour().is_in(HOURS))["timestamp"].unique()
    repeated = time.is_in(maybe.filter(pl.Series(map(comes_twice, maybe), dtype=pl.Boolean)).implode())
    by_order = pl.when(pl.struct(*KEY, FILE, PART).is_first_distinct()).then(pl.lit(FIRST)).otherwise(pl.lit(SECOND))
    return rows.with_columns(
        pl.when(repeated).then(pl.coalesce(passes, pl.when("is_pair").then(by_order))).alias("passes")
    ).drop("is_pair")


def with_passes_joined(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each hour. Its `passes` are the counts by offset, as JSON, so a later import can add the other."""
    if rows["passes"].is_null().all():
        return rows
    passes = pl.col("passes")
    is_split = passes.is_not_null().any().over(KEY)
    listed = pl.format("{{{}}}", pl.format('"{}":{}', passes, "passengers").sort().str.join(","))
    joined = (
        rows.filter(is_split)
        .filter(passes.is_not_null())
        .group_by(KEY)
        .agg(
            pl.sum("passengers"),
            pl.col("calendars").drop_nulls().last(),
            passes=pl.when(~passes.is_in([FIRST, SECOND]).any()).then(listed),
        )
    )
    return pl.concat([rows.filter(~is_split), joined], how="diagonal")


def _is_put_back(zone: ZoneInfo, moment: datetime) -> bool:
    return zone.utcoffset(moment) > zone.utcoffset(moment.replace(fold=1))  # type: ignore[operator]


@cache
def _zones() -> list[ZoneInfo]:
    return list(map(ZoneInfo, available_timezones()))
