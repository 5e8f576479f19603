"""Frames in and out of tables. This goes to the driver, as SQLAlchemy's row objects would triple the time."""

import json
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from functools import cache
from itertools import chain
from typing import Any

import polars as pl
import sqlalchemy as sa

ROWS_PER_FETCH = 5000
ROWS_PER_INSERT = 200
FIXED_POINT = 10_000.0
EPOCH = date(1970, 1, 1)

Query = sa.Select[*tuple[Any, ...]]


def stored_day(day: date, dtype: pl.DataType) -> int:
    """The start of a day, as a column of this type holds it."""
    return (day - EPOCH).days * (1 if dtype == pl.Date else 86_400)


def day_of(stored: int, dtype: pl.DataType) -> date:
    return EPOCH + timedelta(stored // (1 if dtype == pl.Date else 86_400))


def read(connection: sa.Connection, query: Query, schema: pl.Schema) -> pl.DataFrame:
    (rows,) = read_parts(connection, query, schema, None)
    return rows


def read_parts(connection: sa.Connection, query: Query, schema: pl.Schema, size: int | None) -> Iterator[pl.DataFrame]:
    """At least one part, each of about `size` rows; without a size, only one."""
    plain = _plain(tuple(schema.items()))
    on_server = bool(size) and connection.dialect.name == "postgresql"
    with connection.execute(query, execution_options={"stream_results": on_server}) as result:
        cursor: Any = result if on_server else result.cursor
        fetched: list[pl.DataFrame] = []
        while True:
            if rows := cursor.fetchmany(ROWS_PER_FETCH):
                fetched.append(pl.DataFrame(dict(zip(plain, zip(*rows, strict=True), strict=True)), schema=plain))
            if not rows or (size and len(fetched) * ROWS_PER_FETCH >= size):
                yield _decoded(pl.concat(fetched, rechunk=True), schema) if fetched else schema.to_frame()
                fetched.clear()
            if not rows:
                return


def read_columns(connection: sa.Connection, table: sa.Table, chosen: list[Any], schema: pl.Schema) -> pl.DataFrame:
    """In no order, and four times as quick as `read`: each column comes as one JSON text, and Python sees no row."""
    plain = _plain(tuple(schema.items()))
    texts: list[Any]
    is_inexact: Any
    if connection.dialect.name == "postgresql":
        texts = [sa.cast(sa.func.json_agg(column), sa.Text) for column in table.c]
        scaled, is_inexact = [], sa.false()
    else:  # its JSON has only 15 digits, so doubles come as whole numbers where that loses nothing
        scaled = [name for name, dtype in schema.items() if dtype == pl.Float64]
        whole = {name: sa.cast(table.c[name] * FIXED_POINT + 0.5, sa.Integer) for name in scaled}
        texts = [sa.func.json_group_array(whole.get(column.name, column)) for column in table.c]
        is_inexact = sa.func.max(sa.or_(sa.false(), *(whole[name] / FIXED_POINT != table.c[name] for name in scaled)))
    *found, inexact = connection.execute(sa.select(*texts, is_inexact).where(*chosen)).one()
    if inexact or found[0] in (None, "[]"):
        return read(connection, sa.select(table).where(*chosen), schema)
    columns = pl.DataFrame({name: _of_json(text, plain[name]) for name, text in zip(plain, found, strict=True)})
    return _decoded(
        columns.with_columns(
            pl.Series(name, columns[name].to_numpy() / FIXED_POINT, nan_to_null=True) for name in scaled
        ),
        schema,
    )


def is_among(connection: sa.Connection, column: sa.ColumnElement[int], values: pl.Series) -> sa.ColumnElement[bool]:
    """As one parameter, however many they are: drivers keep the statements that they have prepared."""
    ids = _encoded(values.to_frame()).to_series() if values.dtype.is_temporal() else values
    if connection.dialect.name == "postgresql":
        return column == sa.any_(sa.literal(ids.to_list(), sa.ARRAY(column.type)))
    return column.in_(sa.select(sa.column("value")).select_from(sa.func.json_each(json.dumps(ids.to_list()))))


def of_dicts(rows: list[dict[str, Any]], schema: pl.Schema) -> pl.DataFrame:
    """From values as a table holds them."""
    return _decoded(pl.DataFrame(rows, _encoded(schema.to_frame()).schema), schema)


def insert(connection: sa.Connection, table: sa.Table, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        return
    rows = _encoded(rows)
    # Binding a null costs as much as binding a value.
    rows = rows.select(column for column in rows if column.null_count() < len(rows))
    target = f"{table.name} ({', '.join(_quoted(rows.columns))})"
    with closing(connection.connection.cursor()) as cursor:
        if connection.dialect.name == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
                copy.write(rows.write_csv(include_header=False))
            return
        cells = list(chain.from_iterable(zip(*(column.to_list() for column in rows), strict=True)))
        marks, step = f"({','.join('?' * rows.width)})", ROWS_PER_INSERT * rows.width
        for start in range(0, len(cells), step):
            part = cells[start : start + step]
            cursor.execute(f"INSERT INTO {target} VALUES {','.join([marks] * (len(part) // rows.width))}", part)


def delete(connection: sa.Connection, table: sa.Table, keys: pl.DataFrame) -> None:
    if keys.is_empty():
        return
    keys, names = _encoded(keys), ", ".join(_quoted(keys.columns))
    if connection.dialect.name == "postgresql":  # one statement, where a round trip for each row would cost the most
        chosen = f"SELECT * FROM unnest({', '.join(['%s::bigint[]'] * keys.width)})"
        lists = tuple(column.to_list() for column in keys)
        connection.exec_driver_sql(f"DELETE FROM {table.name} WHERE ({names}) IN ({chosen})", lists)
    else:
        connection.exec_driver_sql(
            f"DELETE FROM {table.name} WHERE ({names}) = ({','.join('?' * keys.width)})", keys.rows()
        )


def _of_json(text: str, dtype: pl.DataType) -> pl.Series:
    """Many a column has one value throughout, which is then parsed once."""
    first = text[1 : text.find(",")]
    again = f", {first}" if text.startswith(", ", len(first) + 1) else f",{first}"
    more = (len(text) - len(first) - 2) // len(again)
    if more and '"' not in first and text == f"[{first}{again * more}]":  # in a text, a comma may be its own
        return _of_json(f"[{first}]", dtype).new_from_index(0, 1 + more)
    return pl.Series([text]).str.json_decode(pl.List(dtype)).explode()


@cache
def _plain(schema: tuple[tuple[str, pl.DataType], ...]) -> pl.Schema:
    return _encoded(pl.Schema(schema).to_frame()).schema


def _quoted(columns: list[str]) -> list[str]:
    return [f'"{column}"' for column in columns]


def _decoded(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    micros = (pl.col(name) * 1_000_000 for name, dtype in schema.items() if dtype == pl.Datetime)
    return rows.with_columns(micros).cast(schema)


def _encoded(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        pl.col(pl.Date, pl.Boolean).cast(pl.Int32),
        pl.selectors.datetime().dt.epoch("s"),
        pl.col(pl.Float32).cast(pl.Float64),
    )
