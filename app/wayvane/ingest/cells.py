"""Parsing a column's cells, in the spelling that was chosen for it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from typing import Any

import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest import clocks, dates, numbers
from wayvane.ingest.kind import MOMENTS, NUMBERS, TEXTS, Cell, Column
from wayvane.ingest.sheets import EXACT
from wayvane.ingest.spelling import Spelling
from wayvane.ingest.survey import tidied
from wayvane_models.names import LEGS, visible

NOTHING = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "--", "\N{EM DASH}", "\N{EN DASH}", "\\n"]
REAL_NAMES = ["NA", "NAN", "Nan"]
"""An airline, an airport and a city."""
FLAGS = dict.fromkeys(["1", "1.0", "1.00", "1,0", "1,00", "true", "t", "yes", "y", "是"], True) | dict.fromkeys(
    ["0", "0.0", "0.00", "0,0", "0,00", "false", "f", "no", "n", "否"], False
)
LARGEST = 1e15
FIRST_DAY, LAST_DAY = date(1901, 1, 1), date(2199, 12, 31)
TIME = pl.Datetime("us")
TYPES: dict[Cell, Any] = dict.fromkeys(MOMENTS, pl.Date) | dict.fromkeys(NUMBERS, pl.Float64)
TYPES |= {Cell.TIME: pl.String, Cell.FEW: pl.Int16, Cell.SECONDS: pl.Int32}
TYPES |= {Cell.FLAG: pl.Boolean, Cell.LOCAL_TIME: TIME, Cell.INSTANT: pl.Datetime("us", "UTC")}


@dataclass(frozen=True)
class Parser:
    spelling: Spelling
    zone: tzinfo

    def parse(self, cells: pl.Series, column: Column) -> pl.DataFrame:
        """Each cell's `value`, and whether it `is_empty`. A null that is not empty could not be read.

        A moment that was text also has its `offset` from UTC, in minutes, and a quote's its `second`.
        Money has the signs `before` and `after` it, and whether it `is_too_exact` for two decimals.
        """
        if column.cell is Cell.ANY:
            return pl.DataFrame({"value": cells, "is_empty": cells.is_null()})
        if cells.dtype.is_nested():
            raise Invalid(f"The column {column.name} holds lists or objects, not single values.")
        if cells.dtype.is_numeric() and column.cell in NUMBERS:
            number = pl.lit(cells).cast(pl.Float64).fill_nan(None)
            return pl.select(value=_bounded(number, column), is_empty=number.is_null())
        if cells.dtype == pl.Date and column.cell in (Cell.DAY, Cell.SEEN_DAY, Cell.PERIOD):
            day = pl.lit(cells)
            return pl.select(value=pl.when(day.is_between(FIRST_DAY, LAST_DAY)).then(day), is_empty=day.is_null())
        # Most columns have few distinct cells, and each is parsed once.
        text = tidied(distinct := cells.unique())
        if column.words:
            text = text.str.to_lowercase().replace_strict(dict(column.words), default=text, return_dtype=pl.String)
        empty = text.is_null() | text.str.to_lowercase().is_in(NOTHING)
        if column.cell in TEXTS and (column.required or column.name == "calendars"):
            empty &= ~text.is_in(REAL_NAMES).fill_null(False)
        known = self._values(pl.select(pl.when(~pl.lit(empty)).then(text)).to_series(), column)
        if column.cell in TEXTS and known["value"].equals(distinct, check_dtypes=True):  # as most files have them
            return pl.DataFrame({"value": cells, "is_empty": cells.is_null()})
        known = known.with_columns(cell=distinct, is_empty=empty)
        return cells.to_frame("cell").join(known, on="cell", how="left", nulls_equal=True, maintain_order="left")

    def _values(self, text: pl.Series, column: Column) -> pl.DataFrame:
        if column.cell in NUMBERS:
            return self._numbers(pl.lit(text), column)
        if column.cell is Cell.TIME:
            return self._times(text, column)
        if column.cell in MOMENTS:
            return self._moments(text, column)
        style = self.spelling.clock
        if column.cell is Cell.FLAG:
            values = _each(text, lambda cell: FLAGS.get(cell.lstrip(EXACT).lower()), pl.Boolean())
        elif column.cell is Cell.CLOCK:
            values = _each(text, lambda cell: clocks.parse_clock(cell.partition(LEGS)[0], style), pl.String())
        elif column.cell is Cell.SECONDS:
            unzoned = text.str.replace(r"\s*(Z|UTC|\+00:00)$", "")
            values = _each(unzoned, lambda cell: clocks.seconds_of(cell, style), pl.Int32()).clip(0, clocks.DAY - 1)
        elif column.cell is Cell.FEW:
            values = _each(text, numbers.how_many, pl.Int16())
        else:
            values = _each(text, _name, pl.String())
        return (values.str.to_uppercase() if column.cell is Cell.CODE else values).to_frame("value")

    def _numbers(self, text: pl.Expr, column: Column) -> pl.DataFrame:
        mark = self.spelling.decimals.get(column.name, ".")
        bare = pl.lit(pl.select(numbers.bare(text, column.cell)).to_series())
        number = numbers.parse_number(bare, mark)
        if column.cell is Cell.MINUTES:
            number = pl.coalesce(number, numbers.parse_duration(text))
        if column.cell is not Cell.MONEY:
            return pl.select(value=_bounded(number, column))
        before, after = numbers.signs(text)
        too_exact = bare.str.contains(numbers.THREE_DIGITS_AFTER) & bare.str.contains(mark, literal=True)
        return pl.select(
            value=_bounded(number, column),
            before=before,
            after=after,
            is_too_exact=too_exact & (column.name in self.spelling.whole_cents),
        )

    def _times(self, text: pl.Series, column: Column) -> pl.DataFrame:
        """As text: `HH:MM`, or ISO's form to the minute. A time of day in UTC, without its date, is not read."""
        style, is_utc = self.spelling.clock, column.name in self.spelling.in_utc
        clock = _each(text, lambda cell: None if is_utc else clocks.parse_clock(cell, style), pl.String())
        if not (is_dated := text.str.contains(dates.DATED)).any():
            return clock.to_frame("value")
        moments = self._read(text.set(~is_dated.fill_null(False), None), column)
        is_epoch = pl.lit(text).str.contains(rf"^{EXACT}?(\d{{9,10}}|1\d{{12}})(\.\d+)?$")
        offset = pl.col("offset").fill_null(pl.when(is_epoch | is_utc).then(0))
        local = pl.when(pl.col("local").dt.year() > 1970).then(pl.col("local") + pl.duration(seconds=1))
        hours, minutes = ((part).cast(pl.String).str.zfill(2) for part in (offset.abs() // 60, offset.abs() % 60))
        zone = pl.concat_str(pl.when(offset < 0).then(pl.lit("-")).otherwise(pl.lit("+")), hours, pl.lit(":"), minutes)
        return moments.select(
            value=pl.coalesce(local.dt.strftime("%Y-%m-%dT%H:%M") + zone.fill_null(""), pl.lit(clock))
        )

    def _read(self, text: pl.Series, column: Column) -> pl.DataFrame:
        """Each cell's `local` time as written, and its `offset`."""
        moments = _in_iso(text)
        if not len(others := (moments["local"].is_null() & text.is_not_null()).arg_true()):
            return moments
        reading = self.spelling.moments.get(column.name, dates.Reading())
        read = [dates.parse_moment(cell, reading) for cell in text[others]]
        naive = pl.Series([each and each.replace(tzinfo=None) for each in read], dtype=TIME)
        offset = pl.Series(list(map(_offset, read)), dtype=pl.Int32)
        return moments.with_columns(moments["local"].scatter(others, naive), moments["offset"].scatter(others, offset))

    def _moments(self, text: pl.Series, column: Column) -> pl.DataFrame:
        """A day or local time is taken as written. A quote's day and an instant take their offset into account."""
        moments = self._read(text, column)
        local = pl.when(pl.col("local").dt.date().is_between(FIRST_DAY, LAST_DAY)).then("local")
        instant = (local - pl.duration(minutes=pl.col("offset").fill_null(0))).dt.replace_time_zone("UTC")
        if column.cell is Cell.INSTANT:
            value = instant
        elif column.cell is Cell.LOCAL_TIME:
            # Filled down in a spreadsheet, hours drift to 00:59:59. Only a day's end is stamped so on purpose.
            is_short = (local.dt.second() == 59) & (local.dt.minute() % 5 == 4)
            drifts = (is_short & (local.dt.time() != time(23, 59, 59))).any()
            value = pl.when(drifts, is_short).then(local + pl.duration(seconds=1)).otherwise(local)
        elif column.cell is Cell.SEEN_DAY:
            here = instant.dt.convert_time_zone(str(self.zone)).dt.replace_time_zone(None)
            seen = pl.when(pl.col("offset").is_null()).then(local).otherwise(here)
            return moments.select("offset", value=seen.dt.date(), second=second_of(seen))
        else:
            value = local.dt.date()
        return moments.select("offset", value=value, is_midnight=local == local.dt.truncate("1d"))


def second_of(moment: pl.Expr) -> pl.Expr:
    return (moment.dt.epoch("s") % clocks.DAY).cast(pl.Int32)


def missing(column: Column) -> pl.Expr:
    """The values of a column that the sheet lacks."""
    return pl.lit(None, TYPES.get(column.cell, pl.String)).alias(column.name)


def _in_iso(text: pl.Series) -> pl.DataFrame:
    """The cells in ISO's form, a column at a time: a log may have a million distinct ones."""
    day, clock, second, zone = (pl.col(str(group)) for group in range(1, 5))
    written = pl.concat_str(day, pl.lit(" "), clock.fill_null("00:00"), second.fill_null(":00"))
    size = 60 * zone.str.slice(1, 2).cast(pl.Int32, strict=False) + zone.str.slice(4).cast(pl.Int32, strict=False)
    return (
        text.str.extract_groups(dates.ISO)
        .struct.unnest()
        .select(
            local=written.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False),
            offset=pl.when(zone == "Z").then(0).when(zone.str.starts_with("-")).then(-size).otherwise(size),
        )
    )


def _offset(moment: datetime | None) -> int | None:
    offset = moment.utcoffset() if moment else None
    return None if offset is None else round(offset.total_seconds() / 60)


def _each(text: pl.Series, parse: Callable[[str], Any], dtype: pl.DataType) -> pl.Series:
    return pl.Series([None if cell is None else parse(cell) for cell in text], dtype=dtype)


def _bounded(number: pl.Expr, column: Column) -> pl.Expr:
    return pl.when(number.is_between(0 if column.cell is Cell.COUNT else -LARGEST, LARGEST)).then(number)


def _name(text: str) -> str | None:
    if len(text) > 400:
        return None
    name = visible(text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text)  # as `writing` guards it
    return name if 0 < len(name) <= 200 and "\0" not in name else None
