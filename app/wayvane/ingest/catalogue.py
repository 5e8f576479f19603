"""What is stored: listing it, and taking it out again."""

from datetime import date

import polars as pl
from pydantic import BaseModel, Field

from wayvane.home import Home
from wayvane.ingest.kind import Kind
from wayvane.local_time import LocalTime


class Entry(BaseModel):
    names: dict[str, str] = Field(description="A route, airport, hub or city.")
    rows: int
    first: date | LocalTime
    last: date | LocalTime


class Holding(BaseModel):
    kind: str
    rows: int
    simulated: bool
    entries: list[Entry]


def holding(home: Home, kind: Kind) -> Holding:
    by = kind.listed_by
    groups = home.observations.summary(kind.name).group_by(by).agg(pl.sum("rows"), pl.min("first"), pl.max("last"))
    entries = [
        Entry(**row) for row in groups.sort(by).select(pl.exclude(by), names=pl.struct(by)).iter_rows(named=True)
    ]
    rows = sum(entry.rows for entry in entries)
    return Holding(kind=kind.name, rows=rows, simulated=home.observations.simulated([kind.name]), entries=entries)


def exported(home: Home, kind: Kind, first: date | None, last: date | None) -> pl.DataFrame:
    """In the columns that an import takes."""
    stored = home.observations.read(kind.name, first, last).cast({pl.Categorical: pl.String})
    table = kind.export(stored).select(column.name for column in kind.columns)
    return table.with_columns(simulated=True) if home.observations.simulated([kind.name]) else table
