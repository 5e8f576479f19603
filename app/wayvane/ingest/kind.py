"""The terms in which each kind of file is described."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import polars as pl

from wayvane.ingest.options import DateOrder


class Cell(Enum):
    """What a column holds. The values complete "is not …"."""

    NAME = "a name of at most 200 characters"
    CODE = "a code of at most 200 characters"
    NUMBER = "a number"
    COUNT = "a count"
    FEW = "a small whole number"
    MONEY = "an amount of money"
    MINUTES = "a number of minutes, or a duration such as 1:20"
    FLAG = "yes or no"
    CLOCK = "a time of day, such as 17:15"
    TIME = "a time of day, or a timestamp that can be put into the airport's time"
    SECONDS = "a time of day, such as 17:15:30"
    DAY = "a date"
    SEEN_DAY = "a date or a timestamp"
    PERIOD = "a date, week, month, quarter or year"
    LOCAL_TIME = "a local time, date, week or month"
    INSTANT = "a time"
    ANY = "anything"


TEXTS = (Cell.NAME, Cell.CODE)
NUMBERS = (Cell.NUMBER, Cell.COUNT, Cell.MONEY, Cell.MINUTES)
CLOCKS = (Cell.CLOCK, Cell.TIME, Cell.SECONDS)
PERIODS = (Cell.PERIOD, Cell.LOCAL_TIME)
MOMENTS = (Cell.DAY, Cell.SEEN_DAY, Cell.INSTANT, Cell.TIME, *PERIODS)


class Column(NamedTuple):
    name: str
    cell: Cell
    aliases: str = ""
    """Other headers, separated by spaces, best first. `a+b` is a date split over columns."""
    required: bool = False
    may_be_empty: bool = False
    """For a required column."""
    past: bool = False
    """Whether it dates an observation, and so lies no later than a day from now."""
    is_place: bool = False
    """Whether it names the hubs or cities that are counted, among which a total may stand."""
    is_stored: bool = True
    """Otherwise it only tells how to read the other columns."""
    words: tuple[tuple[str, str], ...] = ()
    """Words in lower case that stand for values here, each with its value."""


class Check(NamedTuple):
    column: str
    cause: str
    fails: pl.Expr


class RowWarning(NamedTuple):
    """A warning about rows that are stored all the same."""

    text: str
    """It follows the number of rows."""
    holds: pl.Expr


class Derived(NamedTuple):
    """A date that the file lacks, worked out from a column that it has."""

    column: str
    needs: str
    value: pl.Expr
    warning: str = ""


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
    derived: tuple[Derived, ...] = ()
    row_warnings: tuple[RowWarning, ...] = ()
    belongs_to: str = ""
    """Another kind, if such a file is one of that."""


@dataclass(frozen=True)
class Kind:
    name: str
    columns: tuple[Column, ...]
    checks: tuple[Check, ...] = ()
    row_warnings: tuple[RowWarning, ...] = ()
    derived: tuple[Derived, ...] = ()
    either: tuple[str, ...] = ()
    """Columns of which a file needs at least one."""
    decode: Callable[[Path, datetime], pl.DataFrame | None] | None = None
    """The table in a text that is written in the kind's own code, such as METAR; None for any other text."""
    resolve: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    """Settles the values that depend on other columns, before they are checked. One that it empties is a fault."""
    values: tuple[str, ...] = ()
    """A row says nothing unless one of these is filled, after `tidy`."""
    keeps_gaps: bool = False
    """Whether such a row is stored all the same, to mark its values as unknown."""
    tidy: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone
    """From parsed rows to the stored columns."""
    export: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone
    """From the stored columns back to `columns`."""
    layouts: tuple[Layout, ...] = ()
    counts: tuple[str, ...] = ()
    """Values that can be added up. Unless they are, rows of one key must agree on them."""
    distinct: tuple[str, ...] = ()
    """Rows of one key that differ in all of these are two things, and one must not overwrite the other."""
    wide: tuple[str, ...] = ()
    """The columns whose values may stand as headers. With two, such a file is a matrix of one by the other."""
    decisive: str | None = None
    """For requests: the headers that would change an answer, and which it has no field for."""


TODAY, NOW, OFFSET, SECOND = "#today", "#now", "#offset", "#second"
"""Columns that parsed rows also have.

`OFFSET` is that of a local time from UTC, in minutes, and often null. `SECOND` is the time of day of a `SEEN_DAY`.
"""
