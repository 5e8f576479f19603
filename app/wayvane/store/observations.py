"""Reading and writing observations of every kind."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from wayvane.store import bulk
from wayvane.store.database import Database
from wayvane.store.tables import SHAPES, Shape, changes

FEW_SERIES = 500


class Change(NamedTuple):
    revision: int
    kind: str
    first_day: date
    last_day: date
    simulated: bool


class Observations:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._known: dict[str, pl.DataFrame] = {}
        self._knowing = threading.Lock()

    def read(self, kind: str, first: date | None = None, last: date | None = None) -> pl.DataFrame:
        """The rows of the days from `first` to `last`. The columns that name a series are categorical."""
        shape = SHAPES[kind]
        with self.database.reading() as connection:
            query = sa.select(shape.table).where(*_within(shape, first, last))
            rows = bulk.read(connection, query, shape.row_schema)
            names = self._series(connection, shape).drop("series").cast(pl.Categorical())
        return rows.hstack(names[rows["series"]]).select(shape.schema.names())

    def span(self, kind: str) -> tuple[date, date] | None:
        """The first and last day that has rows."""
        shape = SHAPES[kind]
        when = shape.table.c[shape.when]
        ends = sa.select(*(sa.select(end(when)).scalar_subquery() for end in (sa.func.min, sa.func.max)))
        with self.database.reading() as connection:
            found = bulk.read(connection, ends, pl.Schema({"first": shape.when_type, "last": shape.when_type}))
        first, last = found.cast(pl.Date).row(0)
        return (first, last) if first else None

    def summary(self, kind: str, first: date | None = None, last: date | None = None) -> pl.DataFrame:
        """Each stored series, with its number of `rows` and its `first` and `last` time."""
        shape = SHAPES[kind]
        series, when = shape.table.c.series, shape.table.c[shape.when]
        query = sa.select(series, sa.func.count(), sa.func.min(when), sa.func.max(when)).group_by(series)
        query = query.where(*_within(shape, first, last))
        schema = pl.Schema(
            {"series": pl.UInt32(), "rows": pl.Int64(), "first": shape.when_type, "last": shape.when_type}
        )
        with self.database.reading() as connection:
            counts = bulk.read(connection, query, schema)
            return self._series(connection, shape).join(counts, on="series").drop("series")

    def revision(self) -> int:
        with self.database.reading() as connection:
            return connection.scalar(sa.select(sa.func.max(changes.c.revision))) or 0

    def changes_after(self, revision: int) -> list[Change]:
        query = sa.select(changes).where(changes.c.revision > revision).order_by(changes.c.revision)
        with self.database.reading() as connection:
            return [Change(*row) for row in connection.execute(query)]

    def simulated(self, kinds: Sequence[str]) -> bool:
        query = sa.select(sa.exists().where(changes.c.simulated, changes.c.kind.in_(kinds)))
        with self.database.reading() as connection:
            return bool(connection.scalar(query))

    def write(
        self, kind: str, batches: Iterable[pl.DataFrame], *, replace: bool = False, simulated: bool = False
    ) -> Counter[str]:
        """Store all batches or none, and count the rows `added`, `updated`, `unchanged` and `removed`.

        No key may repeat, and rows of one time must share a batch.
        """
        shape, counts, days = SHAPES[kind], Counter[str](), list[date]()
        with self.database.writing("observations") as connection:
            series = self._series(connection, shape)
            for batch in batches:
                fresh = batch.select(shape.series).unique().join(series, on=shape.series, how="anti")
                fresh = fresh.sort(shape.series).with_row_index("series", len(series))
                bulk.insert(connection, shape.series_table, fresh.rename({"series": "id"}))
                series = pl.concat([series, fresh])
                rows = batch.join(series, on=shape.series).select(shape.row_schema.names())
                days += _merge(connection, shape, rows, series, counts, replace)
            if days:
                _log(connection, kind, min(days), max(days), simulated)
        return counts

    def delete(self, kind: str, first: date, last: date) -> int:
        shape = SHAPES[kind]
        with self.database.writing("observations") as connection:
            deleted = connection.execute(sa.delete(shape.table).where(*_within(shape, first, last))).rowcount
            if deleted:
                _log(connection, kind, first, last, simulated=False)
        return deleted

    def _series(self, connection: sa.Connection, shape: Shape) -> pl.DataFrame:
        """The committed series, each in the row of its id. They are only ever added to, so each is read once."""
        table, schema = shape.series_table, pl.Schema({"series": pl.UInt32} | dict.fromkeys(shape.series, pl.String))
        with self._knowing:
            known = self._known.get(shape.kind, pl.DataFrame(schema=schema))
            newer = bulk.read(connection, sa.select(table).where(table.c.id >= len(known)).order_by(table.c.id), schema)
            self._known[shape.kind] = pl.concat([known, newer], rechunk=True) if len(newer) else known
            return self._known[shape.kind]


def _merge(
    connection: sa.Connection,
    shape: Shape,
    rows: pl.DataFrame,
    series: pl.DataFrame,
    counts: Counter[str],
    replace: bool,
) -> list[date]:
    """Write the rows that differ from what is stored, and return the first and last day that changed."""
    key, values = shape.row_key, list(shape.values)
    wanted = _within(shape, *_ends(rows, shape))
    if not shape.whole and len(ids := rows["series"].unique()) <= FEW_SERIES:
        wanted.append(shape.table.c.series.in_(ids.to_list()))
    stored = bulk.read(connection, sa.select(shape.table).where(*wanted), shape.row_schema)

    both = rows.join(stored, on=key, suffix=" stored")
    if not replace:
        both = both.with_columns(
            (pl.min_horizontal if name in shape.lowest else pl.coalesce)(name, f"{name} stored") for name in values
        )
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name} stored")) for name in values)
    updated = both.filter(differs).select(rows.columns)
    added = rows.join(stored, on=key, how="anti")
    removed = rows.clear()
    if shape.whole:
        left_out = stored.join(rows, on=key, how="anti").join(series, on="series")
        removed = left_out.join(rows.join(series, on="series"), on=shape.whole, how="semi").select(rows.columns)

    bulk.delete(connection, shape.table, pl.concat([updated, removed]).select(key))
    bulk.insert(connection, shape.table, pl.concat([updated, added]).sort(key))
    counts.update(added=len(added), updated=len(updated), removed=len(removed), unchanged=len(both) - len(updated))
    touched = pl.concat([added, updated, removed])
    return list(_ends(touched, shape)) if len(touched) else []


def _ends(rows: pl.DataFrame, shape: Shape) -> tuple[date, date]:
    day = pl.col(shape.when).cast(pl.Date)
    return rows.select(first=day.min(), last=day.max()).row(0)


def _within(shape: Shape, first: date | None, last: date | None) -> list[sa.ColumnElement[bool]]:
    when = shape.table.c[shape.when]
    after = [when >= bulk.stored_day(first, shape.when_type)] if first else []
    return after + ([when < bulk.stored_day(last + timedelta(1), shape.when_type)] if last else [])


def _log(connection: sa.Connection, kind: str, first: date, last: date, simulated: bool) -> None:
    connection.execute(sa.insert(changes).values(kind=kind, first_day=first, last_day=last, simulated=simulated))
