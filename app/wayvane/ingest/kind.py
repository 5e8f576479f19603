"""The terms in which each kind of file is described."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import polars as pl

from wayvane.ingest.options import DateOrder


class Cell(Enum):
    """What a column holds. The values complete "is not …"."""

    NAME = "a name of at most 200 characters"
    CODE = "a code of at most 200 characters"
    NUMBER = "a number"
    COUNT = "a count"
    FLAG = "yes or no"
    CLOCK = "a time of day, such as 17:15"
    DAY = "a date"
    SEEN_DAY = "a date or a timestamp"
    PERIOD = "a date, month, quarter or year"
    LOCAL_TIME = "a local time, date or month"
    INSTANT = "a time"
    ANY = "anything"


class Column(NamedTuple):
    name: str
    cell: Cell
    aliases: str = ""
    """Other headers, separated by spaces, best first. `a+b` is a date split over columns."""
    required: bool = False
    may_be_empty: bool = False
    """For a required column."""


class Check(NamedTuple):
    column: str
    cause: str
    fails: pl.Expr


@dataclass(frozen=True)
class Layout:
    """A publisher's way of naming columns, which goes before the usual names."""

    name: str
    marks: str
    """The headers by which it is recognised."""
    headers: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    """For a comma-separated file whose dates do not settle it."""
    extra: tuple[Column, ...] = ()
    convert: Mapping[str, pl.Expr] = field(default_factory=dict)
    """From its units and its `extra` columns to ours. Columns that the user maps or sets are left alone."""


@dataclass(frozen=True)
class Kind:
    name: str
    columns: tuple[Column, ...]
    checks: tuple[Check, ...] = ()
    tidy: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone
    """From parsed rows to the stored columns. It may drop rows that say nothing."""
    export: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone
    """From the stored columns back to `columns`."""
    layouts: tuple[Layout, ...] = ()
    counts: tuple[str, ...] = ()
    """Values that `--sum` adds up. Without it, rows of one key must agree on them."""
    added_up: Callable[[pl.DataFrame], pl.Series] | None = None
    """Given keys that repeat, with their number of `rows`: which are added up unasked."""
    wide: tuple[str, ...] = ()
    """The columns whose values may stand as headers. With two, such a file is a matrix of one by the other."""
