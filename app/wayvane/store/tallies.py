"""How many rows each route, airport, hub or city has, and of which days. Listing them then reads no observation.

They are kept by blocks of days, in the transaction that changes the rows. A deletion counts its blocks again.
"""

from datetime import date, timedelta
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from wayvane.store import bulk
from wayvane.store.tables import Shape, tallies

BLOCK_DAYS = 16
DAY_ZERO = 1_000_000
"""Keeps the days before 1970 positive, since SQL's division rounds toward zero."""
NAMES = ("name", "other_name")


def of_rows(shape: Shape, rows: pl.DataFrame) -> pl.DataFrame:
    when = pl.col(shape.when)
    stored = when.dt.epoch("d" if shape.when_type == pl.Date else "s")
    names = dict(zip(NAMES, [*map(pl.col, shape.group), pl.lit("")], strict=False))
    counted = rows.select(**names, block=(when.dt.epoch("d") + DAY_ZERO) // BLOCK_DAYS, when=stored)
    return counted.group_by(*NAMES, "block").agg(rows=pl.len(), first=pl.min("when"), last=pl.max("when"))


def add(connection: sa.Connection, shape: Shape, counts: list[pl.DataFrame]) -> None:
    """Each is `of_rows` that were added."""
    rows = pl.concat(counts)
    if len(counts) > 1:
        rows = rows.group_by(*NAMES, "block").agg(pl.sum("rows"), pl.min("first"), pl.max("last"))
    connection.execute(UPSERT[connection.dialect.name], rows.with_columns(kind=pl.lit(shape.kind)).to_dicts())


def count_again(connection: sa.Connection, shape: Shape, first: date, last: date) -> None:
    """The whole blocks of these days."""
    when, names = shape.table.c[shape.when], shape.series_table
    per_day = bulk.stored_day(bulk.EPOCH + timedelta(1), shape.when_type)
    start, end = (((day - bulk.EPOCH).days + DAY_ZERO) // BLOCK_DAYS for day in (first, last))
    begins, ends = ((block * BLOCK_DAYS - DAY_ZERO) * per_day for block in (start, end + 1))
    connection.execute(sa.delete(tallies).filter_by(kind=shape.kind).where(tallies.c.block.between(start, end)))

    block = sa.literal_column(f'("{shape.when}" + {DAY_ZERO * per_day}) / {BLOCK_DAYS * per_day}', sa.Integer)
    by, unnamed = [block, *names.c[shape.group]], [sa.literal("")] * (len(NAMES) - len(shape.group))
    counted = (
        sa.select(sa.literal(shape.kind), *by, *unnamed, sa.func.count(), sa.func.min(when), sa.func.max(when))
        .join_from(shape.table, names, names.c.id == shape.table.c.series)
        .where(when >= begins, when < ends)
        .group_by(*by)
    )
    connection.execute(sa.insert(tallies).from_select(list(tallies.c), counted))


def read(connection: sa.Connection, shape: Shape) -> pl.DataFrame:
    """Each group, with its number of `rows` and its `first` and `last` time."""
    by, c = tallies.c[NAMES[: len(shape.group)]], tallies.c
    query = sa.select(*by, sa.cast(sa.func.sum(c.rows), sa.BigInteger), sa.func.min(c.first), sa.func.max(c.last))
    types = {"rows": pl.Int64(), "first": shape.when_type, "last": shape.when_type}
    schema = pl.Schema(dict.fromkeys(shape.group, pl.String()) | types)
    return bulk.read(connection, query.filter_by(kind=shape.kind).group_by(*by), schema).sort(shape.group)


def _upsert(dialect: Any, least: Any, greatest: Any) -> sa.Insert:
    insert, old = dialect.insert(tallies), tallies.c
    new = insert.excluded
    merged = {"rows": old.rows + new.rows, "first": least(old.first, new.first), "last": greatest(old.last, new.last)}
    return insert.on_conflict_do_update(index_elements=tallies.primary_key, set_=merged)


UPSERT = {
    "sqlite": _upsert(sqlite, sa.func.min, sa.func.max),
    "postgresql": _upsert(postgresql, sa.func.least, sa.func.greatest),
}
