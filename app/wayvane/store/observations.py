"""Reading and writing observations of every kind."""

from collections import ChainMap, Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import islice
from typing import Any

import polars as pl
import sqlalchemy as sa

from wayvane.store import bulk, changes, tallies
from wayvane.store.changes import Change, Revision
from wayvane.store.database import Database
from wayvane.store.names import Named, Spellings, having
from wayvane.store.series import SeriesCache
from wayvane.store.tables import SHAPES, Shape, set_aside
from wayvane.store.usual_prices import UsualPrices
from wayvane.store.writing import SOURCE, Writing

PART_ROWS = 100_000
READERS = 2


class Observations:
    """In what is read, the columns that name a series are categorical."""

    def __init__(self, database: Database) -> None:
        self.database, self._series, self._usual = database, SeriesCache(), UsualPrices()

    def read(self, kind: str, first: date | None = None, last: date | None = None) -> pl.DataFrame:
        """The rows of the days from `first` to `last`."""
        return pl.concat(self.scan(kind, first, last), rechunk=True)

    def scan(self, kind: str, first: date | None = None, last: date | None = None) -> Iterator[pl.DataFrame]:
        """The same in at least one part, in the order of time. A later part may be of a later state of the store."""
        shape, names = SHAPES[kind], pl.DataFrame()

        def read(chosen: list[Any]) -> pl.DataFrame:
            with self.database.reading() as connection:
                return bulk.read_columns(connection, shape.table, chosen, shape.row_schema)

        with ThreadPoolExecutor(READERS) as threads:
            ahead = (threads.submit(read, chosen) for chosen in self._spans(shape, first, last))
            reading = deque(islice(ahead, READERS))
            while reading:
                part = reading.popleft().result()
                reading.extend(islice(ahead, 1))
                if not names.width or part.select((pl.col("series") >= len(names)).any()).item():
                    with self.database.reading() as connection:
                        names = self._names(connection, shape)
                yield part.hstack(names[part["series"]]).select(shape.schema.names())

    def read_parts(
        self, kind: str, first: date | None, last: date | None, named: Named | None = None
    ) -> Iterator[pl.DataFrame]:
        """The rows of the series with the `named` values, in the order of their keys, all of one state of the store."""
        shape, names = SHAPES[kind], None
        with self.database.reading() as connection:
            query = sa.select(shape.table).where(*self._chosen(connection, shape, first, last, named))
            for part in bulk.read_parts(
                connection, query.order_by(*shape.table.primary_key), shape.row_schema, PART_ROWS
            ):
                if names is None:  # read after the rows, so that none is missing
                    names = self._names(connection, shape)
                yield part.hstack(names[part["series"]]).select(shape.schema.names())

    def read_set_aside(self, kind: str, first: date | None, last: date | None, named: Named) -> Iterator[pl.DataFrame]:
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

    def summary(self, kind: str) -> pl.DataFrame:
        """Each stored route, airport, hub or city, with its number of `rows` and its `first` and `last` time."""
        with self.database.reading() as connection:
            return tallies.read(connection, SHAPES[kind])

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

    def changes_after(self, revision: Revision, with_rows_of: Sequence[str] = ()) -> list[Change] | None:
        """None if the log no longer reaches back to the revision, so that anything may have changed."""
        with self.database.reading() as connection:
            return changes.after(connection, revision, with_rows_of)

    def simulated(self, kinds: Sequence[str]) -> bool:
        with self.database.reading() as connection:
            return changes.any_simulated(connection, kinds)

    def write(
        self, kind: str, batches: Iterable[pl.DataFrame], *, replace: bool = False, simulated: bool = False
    ) -> Counter[str]:
        """Store all batches or none, and count the rows `added`, `updated`, `unchanged` and `removed`."""
        with self._writing(kind, replace, simulated) as writing:
            for batch in batches:
                writing.add(batch)
        return writing.counts[0]

    def write_each(self, kind: str, imports: Sequence[pl.DataFrame], *, replace: bool) -> list[Counter[str]]:
        """The same for several imports, one after another, at about the cost of one."""
        if not (filled := [rows.with_columns(pl.lit(n).alias(SOURCE)) for n, rows in enumerate(imports) if len(rows)]):
            return [Counter() for _ in imports]
        with self._writing(kind, replace, simulated=False) as writing:
            writing.add(pl.concat(filled, rechunk=True))
        return [writing.counts[number] for number in range(len(imports))]

    def count(self, kind: str, first: date | None, last: date | None, named: Named | None = None) -> int:
        shape = SHAPES[kind]
        with self.database.reading() as connection:
            chosen = self._chosen(connection, shape, first, last, named)
            return connection.scalar(sa.select(sa.func.count()).select_from(shape.table).where(*chosen)) or 0

    def delete(self, kind: str, first: date | None, last: date | None, named: Named | None = None) -> int:
        return self._change(kind, sa.delete(SHAPES[kind].table), first, last, named)

    def set_value(self, kind: str, named: Named, column: str, value: Any) -> int:
        return self._change(kind, sa.update(SHAPES[kind].table).values({column: value}), None, None, named)

    def _change(
        self, kind: str, statement: sa.Delete | sa.Update, first: date | None, last: date | None, named: Named | None
    ) -> int:
        shape = SHAPES[kind]
        when = shape.table.c[shape.when]
        with self.database.writing("observations") as connection:
            chosen = self._chosen(connection, shape, first, last, named)
            ends = connection.execute(sa.select(sa.func.min(when), sa.func.max(when)).where(*chosen)).one()
            if count := connection.execute(statement.where(*chosen)).rowcount:
                days = [bulk.day_of(end, shape.when_type) for end in ends]
                if isinstance(statement, sa.Delete):
                    tallies.count_again(connection, shape, *days)
                changes.log(connection, kind, *days)
        return count

    def _chosen(
        self,
        connection: sa.Connection,
        shape: Shape,
        first: date | None,
        last: date | None,
        named: Named | None,
    ) -> list[sa.ColumnElement[bool]]:
        conditions = shape.within(first, last)
        if named:
            ids = having(self._series.of(connection, shape).rows, named)["series"]
            conditions.append(bulk.is_among(connection, shape.table.c.series, ids))
        return conditions

    def _names(self, connection: sa.Connection, shape: Shape) -> pl.DataFrame:
        return self._series.of(connection, shape).rows.select(shape.series).cast(pl.Categorical())

    def _spans(self, shape: Shape, first: date | None, last: date | None) -> Iterator[list[Any]]:
        """Conditions that cut the rows into parts of about `PART_ROWS`: of whole times, or of some series at one time.

        Comparing time and series as a pair would be shorter, but both databases then check every row again.
        """
        when, series = columns = shape.table.c[shape.when, "series"]
        start, until = shape.within(first, None), shape.within(None, last)

        def last_of_part(chosen: list[Any]) -> Any:
            with self.database.reading() as connection:
                query = sa.select(*columns).where(*chosen).order_by(*columns)
                return connection.execute(query.offset(PART_ROWS).limit(1)).first()

        while end := last_of_part([*start, *until]):
            time, within = end[0], [when == end[0]]
            if (cut := last_of_part(within)) is None:
                yield [*start, when <= time]
            else:
                yield [*start, when < time]
                while cut:
                    yield [*within, series <= cut[1]]
                    cut = last_of_part(within := [when == time, series > cut[1]])
                yield within
            start = [when > time]
        yield [*start, *until]

    @contextmanager
    def _writing(self, kind: str, replace: bool, simulated: bool) -> Iterator[Writing]:
        shape = SHAPES[kind]
        with self.database.writing("observations") as connection:
            series = self._series.of(connection, shape)
            shared = (self._series.of(connection, SHAPES[other]).spellings for other in shape.shares_names_with)
            spellings = Spellings(ChainMap(series.spellings, *shared))
            yield (writing := Writing(connection, series, spellings, self._usual, replace))
            writing.log(simulated)


def _news_by(shape: Shape, last: date) -> list[sa.ColumnElement[bool]]:
    return [*shape.within(None, last), shape.table.c[shape.news or shape.when].is_not(None)]
