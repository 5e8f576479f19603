"""The tables that the library takes and gives: Polars or pandas, with dates as dates or as ISO text."""

from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import polars as pl

from wayvane_models.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = Union[pl.DataFrame, "pd.DataFrame"]
When: TypeAlias = date | datetime | str

LOCAL_TIME, INSTANT = pl.Datetime("us"), pl.Datetime("us", "UTC")
"""A time zone is dropped from the first, which keeps the clock's reading, and applied to the second."""


def is_pandas(frame: Frame) -> bool:
    return not isinstance(frame, pl.DataFrame | pl.LazyFrame)


def given_back(table: pl.DataFrame, as_pandas: bool) -> Frame:
    return table.to_pandas() if as_pandas else table


def remarks(method: str, warnings: Iterable[str]) -> list[pl.Expr]:
    """The last two columns of a table of predictions."""
    return [pl.lit(method).alias("method"), pl.lit(" ".join(warnings) or None, pl.String).alias("warnings")]


def as_polars(frame: Frame, types: Mapping[str, Any], required: Collection[str] = ()) -> pl.DataFrame:
    """With a column of each of the `types`, null if it was not there. Other columns stay as they are."""
    table = _from_pandas(frame) if is_pandas(frame) else frame.lazy().collect()
    if missing := [name for name in required if name not in table.columns]:
        raise InputError(f"The table has no column called {' or '.join(missing)}. It has: {', '.join(table.columns)}.")
    return table.with_columns(
        _converted(table[name], dtype) if name in table.columns else pl.repeat(None, pl.len(), dtype=dtype).alias(name)
        for name, dtype in types.items()
    )


def as_moment(when: When, name: str) -> datetime:
    """It keeps its time zone, if it has one."""
    if isinstance(when, datetime):
        return when
    try:
        text = str(when).replace("/", "-")
        return datetime.fromisoformat(f"{text}-01" if len(text) == len("2026-02") else text)
    except ValueError:
        raise InputError(f"{name} must be a date or a time, such as 2026-02-17, not {when!r}.") from None


def as_day(when: When, name: str) -> date:
    return when if type(when) is date else as_moment(when, name).date()


def _from_pandas(frame: Any) -> pl.DataFrame:
    """A named index counts as columns, and a `Period` as its start."""
    frame = frame.reset_index(drop=all(name is None or name in frame.columns for name in frame.index.names))
    periods = {name: frame[name].dt.start_time for name, dtype in frame.dtypes.items() if "period" in str(dtype)}
    return pl.from_pandas(frame.assign(**periods))


def _converted(column: pl.Series, dtype: Any) -> pl.Series:
    if column.dtype == dtype or (dtype == pl.String and column.dtype == pl.Categorical):
        return column.fill_nan(None) if column.dtype.is_float() else column
    if column.null_count() == len(column):
        return pl.repeat(None, len(column), dtype=dtype, eager=True).alias(column.name)
    if dtype in (pl.Date, LOCAL_TIME, INSTANT):
        return _times(column, dtype)
    if dtype == pl.String and column.dtype.is_float() and (column == column.round()).all():
        column = column.cast(pl.Int64)  # pandas makes floats of whole numbers with gaps
    converted = column.cast(dtype, strict=False) if column.dtype != pl.String or dtype != pl.Boolean else _flags(column)
    if len(bad := column.filter(converted.is_null() & column.is_not_null())):
        raise InputError(f"{column.name} must hold values of type {dtype}, not {bad[0]!r}.")
    return converted.fill_nan(None) if converted.dtype.is_float() else converted


def _flags(column: pl.Series) -> pl.Series:
    return column.str.to_lowercase().replace_strict({"true": True, "1": True, "false": False, "0": False}, default=None)


def _times(column: pl.Series, dtype: Any) -> pl.Series:
    if not column.dtype.is_temporal():
        texts = column.cast(pl.String)
        moments = {text: as_moment(text.strip(), column.name) for text in texts.drop_nulls().unique()}
        zoned = {text: each.astimezone(UTC) for text, each in moments.items() if dtype == INSTANT and each.tzinfo}
        naive = {text: each.replace(tzinfo=None) for text, each in (moments | zoned).items()}
        column = texts.replace_strict(naive, return_dtype=LOCAL_TIME)
    elif getattr(column.dtype, "time_zone", None) and dtype != INSTANT:
        column = column.dt.replace_time_zone(None)
    return column.cast(dtype)
