"""What is stored: listing it, and taking it out again."""

import threading
from datetime import date

import polars as pl
from pydantic import BaseModel, Field

from wayvane.home import Home
from wayvane.ingest.kind import Kind
from wayvane.local_time import LocalTime

STRETCH_DAYS = 64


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


class Catalogue:
    """Counting reads every row, so the counts are kept by stretches of days until an import touches them."""

    def __init__(self, home: Home) -> None:
        self.store, self.revision = home.observations, home.observations.revision()
        self.counts: dict[tuple[str, int], pl.DataFrame] = {}
        self.counting = threading.Lock()

    def holding(self, kind: Kind) -> Holding:
        with self.counting:
            for change in self.store.changes_after(self.revision):
                for stretch in _stretches(change.first_day, change.last_day):
                    self.counts.pop((change.kind, stretch), None)
                self.revision = change.revision
            span = self.store.span(kind.name)
            parts = [self._counted(kind, stretch) for stretch in _stretches(*span)] if span else []
        by = kind.listed_by
        groups = _added_up(pl.concat(parts), by).sort(by).select(pl.exclude(by), names=pl.struct(by)) if parts else None
        entries = [] if groups is None else [Entry(**row) for row in groups.iter_rows(named=True)]
        rows = sum(entry.rows for entry in entries)
        return Holding(kind=kind.name, rows=rows, simulated=self.store.simulated([kind.name]), entries=entries)

    def _counted(self, kind: Kind, stretch: int) -> pl.DataFrame:
        if (kind.name, stretch) not in self.counts:
            days = (date.fromordinal(stretch * STRETCH_DAYS + day) for day in (0, STRETCH_DAYS - 1))
            self.counts[kind.name, stretch] = _added_up(self.store.summary(kind.name, *days), kind.listed_by)
        return self.counts[kind.name, stretch]


def _stretches(first: date, last: date) -> range:
    return range(first.toordinal() // STRETCH_DAYS, last.toordinal() // STRETCH_DAYS + 1)


def _added_up(counts: pl.DataFrame, by: tuple[str, ...]) -> pl.DataFrame:
    return counts.group_by(by).agg(pl.sum("rows"), pl.min("first"), pl.max("last"))


def exported(home: Home, kind: Kind, first: date | None, last: date | None) -> pl.DataFrame:
    """In the columns that an import takes."""
    stored = home.observations.read(kind.name, first, last).cast({pl.Categorical: pl.String})
    table = kind.export(stored).select(column.name for column in kind.columns)
    return table.with_columns(simulated=True) if home.observations.simulated([kind.name]) else table
