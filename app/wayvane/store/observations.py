"""Reading and writing observations of every kind."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta

import polars as pl
import sqlalchemy as sa

from wayvane.store import bulk, changes
from wayvane.store.changes import Change, Revision
from wayvane.store.database import Database
from wayvane.store.names import Spellings, having
from wayvane.store.passes import with_stored_passes
from wayvane.store.tables import SHAPES, Shape, set_aside

FEW_SERIES, FEW_DAYS = 500, 2
PART_ROWS = 200_000


class Observations:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._known: dict[str, tuple[Revision, pl.DataFrame]] = {}
        self._knowing = threading.Lock()

    def read(self, kind: str, first: date | None = None, last: date | None = None) -> pl.DataFrame:
        """The rows of the days from `first` to `last`. The columns that name a series are categorical."""
        (rows,) = self.read_parts(kind, first, last, rows=None)
        return rows

    def read_parts(
        self,
        kind: str,
        first: date | None,
        last: date | None,
        named: Mapping[str, str] | None = None,
        rows: int | None = PART_ROWS,
    ) -> Iterator[pl.DataFrame]:
        """The same in at least one part, all of one state of the store, and of the series with the `named` values."""
        shape, names = SHAPES[kind], None
        with self.database.reading() as connection:
            query = sa.select(shape.table).where(*self._chosen(connection, shape, first, last, named))
            in_order = query.order_by(*shape.table.primary_key) if rows else query
            for part in bulk.read_parts(connection, in_order, shape.row_schema, rows):
                if names is None:  # read after the rows, so that none is missing
                    names = self._series(connection, shape).drop("series").cast(pl.Categorical())
                yield part.hstack(names[part["series"]]).select(shape.schema.names())

    def read_set_aside(
        self, kind: str, first: date | None, last: date | None, named: Mapping[str, str]
    ) -> Iterator[pl.DataFrame]:
        """The same of the rows that a migration set aside, each with its `reason`."""
        shape, query = (
            SHAPES[kind],
            sa.select(*set_aside.c["row", "reason"]).filter_by(kind=kind).order_by(set_aside.c.id),
        )
        with self.database.reading() as connection:
            stored = [row | {"reason": reason} for row, reason in connection.execute(query)]
        rows = bulk.of_dicts(stored, pl.Schema(shape.schema | {"reason": pl.String()}))
        yield having(rows, named).filter(
            pl.col(shape.when).cast(pl.Date).is_between(first or date.min, last or date.max)
        )

    def count_set_aside(self, kind: str) -> int:
        with self.database.reading() as connection:
            return connection.scalar(sa.select(sa.func.count()).where(set_aside.c.kind == kind)) or 0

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

    def news(self, kind: str, last: date, limit: int) -> pl.DataFrame:
        """The newest `limit` rows with news up to a day, as a count of `rows` for each `day` and group."""
        shape = SHAPES[kind]
        when, names = shape.table.c[shape.when], shape.series_table
        newest = sa.select(when, shape.table.c.series).where(*_news_by(shape, last))
        rows = newest.order_by(when.desc()).limit(limit).subquery()
        by = [rows.c[shape.when], *names.c[shape.group]]
        query = sa.select(*by, sa.func.count()).join(names, names.c.id == rows.c.series).group_by(*by)
        schema = pl.Schema({"day": shape.when_type, **dict.fromkeys(shape.group, pl.String()), "rows": pl.Int64()})
        with self.database.reading() as connection:
            counts = bulk.read(connection, query, schema)
        return counts.group_by(pl.col("day").cast(pl.Date), *shape.group).agg(pl.sum("rows"))

    def days_with_news(self, kind: str, last: date, count: int) -> list[date]:
        """The newest of them up to a day, newest first."""
        shape, days = SHAPES[kind], list[date]()
        when = shape.table.c[shape.when]
        with self.database.reading() as connection:
            while len(days) < count:
                query = sa.select(when).where(*_news_by(shape, days[-1] - timedelta(1) if days else last))
                if (found := connection.scalar(query.order_by(when.desc()).limit(1))) is None:
                    break
                days.append(bulk.day_of(found, shape.when_type))
        return days

    def revision(self) -> Revision:
        with self.database.reading() as connection:
            return changes.latest(connection)

    def changes_after(self, revision: Revision) -> list[Change] | None:
        """None if the database has gone back in time to before the revision, so that anything may have changed."""
        with self.database.reading() as connection:
            return changes.after(connection, revision)

    def simulated(self, kinds: Sequence[str]) -> bool:
        with self.database.reading() as connection:
            return changes.any_simulated(connection, kinds)

    def write(
        self, kind: str, batches: Iterable[pl.DataFrame], *, replace: bool = False, simulated: bool = False
    ) -> Counter[str]:
        """Store all batches or none, and count the rows `added`, `updated`, `unchanged` and `removed`.

        No key may repeat, and rows that the shape keeps `together` must share a batch.
        """
        shape, counts, days = SHAPES[kind], Counter[str](), list[date]()
        with self.database.writing("observations") as connection:
            series = self._series(connection, shape)
            spellings = Spellings()
            for each in (shape, *map(SHAPES.__getitem__, shape.shares_names_with)):
                spellings.learn(self._series(connection, each), each.named)
            for batch in batches:
                batch = spellings.unified(batch, shape.named)
                if len(fresh := batch.select(shape.series).unique().join(series, on=shape.series, how="anti")):
                    fresh = fresh.sort(shape.series).with_row_index("series", len(series))
                    bulk.insert(connection, shape.series_table, fresh.rename({"series": "id"}))
                    series = pl.concat([series, fresh], rechunk=True)
                rows = batch.join(series, on=shape.series).select(shape.row_schema.names())
                days += _merge(connection, shape, rows, series, counts, replace)
            if days:
                changes.log(connection, kind, min(days), max(days), simulated=simulated)
        return counts

    def count(self, kind: str, first: date | None, last: date | None, named: Mapping[str, str] | None = None) -> int:
        shape = SHAPES[kind]
        with self.database.reading() as connection:
            chosen = self._chosen(connection, shape, first, last, named)
            return connection.scalar(sa.select(sa.func.count()).select_from(shape.table).where(*chosen)) or 0

    def delete(self, kind: str, first: date | None, last: date | None, named: Mapping[str, str] | None = None) -> int:
        shape = SHAPES[kind]
        when = shape.table.c[shape.when]
        with self.database.writing("observations") as connection:
            chosen = self._chosen(connection, shape, first, last, named)
            ends = connection.execute(sa.select(sa.func.min(when), sa.func.max(when)).where(*chosen)).one()
            if deleted := connection.execute(sa.delete(shape.table).where(*chosen)).rowcount:
                changes.log(connection, kind, *(bulk.day_of(end, shape.when_type) for end in ends))
        return deleted

    def _chosen(
        self,
        connection: sa.Connection,
        shape: Shape,
        first: date | None,
        last: date | None,
        named: Mapping[str, str] | None,
    ) -> list[sa.ColumnElement[bool]]:
        conditions = _within(shape, first, last)
        if named:
            ids = having(self._series(connection, shape), named)["series"]
            conditions.append(bulk.is_among(connection, shape.table.c.series, ids))
        return conditions

    def _series(self, connection: sa.Connection, shape: Shape) -> pl.DataFrame:
        """The committed series, each in the row of its id. Imports only add to them, so each is read once."""
        table, schema = shape.series_table, pl.Schema({"series": pl.UInt32} | dict.fromkeys(shape.series, pl.String))
        with self._knowing:
            revision, known = self._known.get(shape.kind, (Revision(), schema.to_frame()))
            if not changes.has(connection, revision):
                known = known.clear()
            newer = bulk.read(connection, sa.select(table).where(table.c.id >= len(known)).order_by(table.c.id), schema)
            if len(newer):
                known = pl.concat([known, newer], rechunk=True)
                self._known[shape.kind] = changes.latest(connection), known
            return known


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
    first, last = _ends(rows, shape)
    wanted = _within(shape, first, last)
    ids = rows["series"].unique()
    if shape.whole:
        ids = series.join(series[ids], on=shape.together, how="semi")["series"]
    if len(ids) <= FEW_SERIES or (last - first).days < FEW_DAYS:
        wanted.append(bulk.is_among(connection, shape.table.c.series, ids))
    stored = bulk.read(connection, sa.select(shape.table).where(*wanted), shape.row_schema)

    both = rows.join(stored, on=key, suffix=" stored")
    if not replace:
        filled = [name for name in values if name != "passes"]
        both = both.with_columns(
            (pl.min_horizontal if name in shape.lowest else pl.coalesce)(name, f"{name} stored") for name in filled
        )
    if "passes" in values:
        both = with_stored_passes(both)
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


def _news_by(shape: Shape, last: date) -> list[sa.ColumnElement[bool]]:
    return [*_within(shape, None, last), shape.table.c[shape.news or shape.when].is_not(None)]
