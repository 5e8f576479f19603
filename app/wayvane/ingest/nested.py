"""Nested JSON as a flat table, and the parts of a cell that holds several values."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from wayvane.errors import TooLarge
from wayvane.ingest.sheets import Recognise
from wayvane_models.names import LEGS

MAX_DEPTH, MAX_COLUMNS = 8, 2000
INDEX = re.compile(r"\[(-?\d{1,2})\]|\.(\d{1,2})(?=\.|$)")
"""In a header that the user names: which of a cell's parts, as in `route[0]` or `legs.0.from`."""
BETWEEN_NAMES = "\\s*(?:->|[→>\N{EN DASH}\N{EM DASH}])\\s*|\\s+(?:-|/|to)\\s+"
BETWEEN_CODES = r"[-/_,; ]+"


class Nesting(NamedTuple):
    has_values: Recognise
    stays_whole: Recognise
    """For the fields of a request that are objects or lists themselves."""


def flattened(table: pl.DataFrame, nesting: Nesting) -> pl.DataFrame:
    whole = [name for name in table.columns if "." not in name and nesting.stays_whole([name])]
    if not whole:
        return _spread(table, nesting.has_values)
    return table.select(whole).hstack(_flat(table.drop(whole)))


def _spread(table: pl.DataFrame, has_values: Recognise) -> pl.DataFrame:
    """Each field gets its path as its header, and the values of a list are joined as a connection's legs are.

    Where the values are in lists of objects, as in a search's answer, those are the rows, and the rest is repeated.
    """
    if not any(dtype.is_nested() for dtype in table.dtypes):
        return table
    lists = [
        name
        for name, dtype in table.schema.items()
        if isinstance(dtype, pl.List) and isinstance(dtype.inner, pl.Struct)
        if has_values([path for path, _ in _fields(pl.col(name), dtype.inner, "")])
    ]
    around = _flat(table.drop(lists)) if len(lists) < table.width else table.select()
    if not lists or has_values(around.columns):
        return _flat(table)
    parts = []
    for name in lists:
        rows = table.select(name).with_row_index("#of").explode(name).drop_nulls(name)
        own = _flat(rows[name].struct.unnest())
        shared = around.drop(own.columns, strict=False)
        parts.append(own.hstack(shared[rows["#of"]] if shared.width else []))
    return pl.concat(parts, how="diagonal_relaxed")


def without_index(header: str) -> tuple[str, int | None]:
    found = INDEX.search(header)
    return (INDEX.sub("", header), int(found[1] or found[2])) if found else (header, None)


def part_of(cells: pl.Expr, index: int, are_names: bool) -> pl.Expr:
    """Of a list's values, or of a route such as `LAX-HNL`. `Saint-Denis-Paris` has no parts that can be told."""
    text = cells.cast(pl.String).str.strip_chars()
    if are_names:
        is_plain = text.str.contains(rf"^[A-Za-z]{{3,4}}(?:{BETWEEN_CODES}[A-Za-z]{{3,4}})+$")
        marked = text.str.replace_all(BETWEEN_NAMES, LEGS)
        text = (
            pl.when(text.str.contains(LEGS, literal=True))
            .then(text)
            .when(marked != text)
            .then(marked)
            .when(is_plain, text.str.contains(r"[-/_,;]|^[A-Z ]+$"))
            .then(text.str.replace_all(BETWEEN_CODES, LEGS))
            .when(text.str.count_matches("[-/]") < 2)
            .then(text.str.replace("[-/]", LEGS))
        )
    return text.str.split(LEGS).list.get(index, null_on_oob=True)


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    fields = {path: cells for name, dtype in table.schema.items() for path, cells in _fields(pl.col(name), dtype, name)}
    if len(fields) > MAX_COLUMNS:
        raise TooLarge(f"The JSON has {len(fields):,} different fields, and {MAX_COLUMNS:,} is the limit.")
    return table.select(**fields)


def _fields(
    cells: pl.Expr, dtype: Any, path: str, in_list: bool = False, depth: int = 0
) -> Iterator[tuple[str, pl.Expr]]:
    """Lists within a list are laid end to end."""
    if depth > MAX_DEPTH:
        return
    if isinstance(dtype, pl.Struct):
        for name, inner in dtype.to_schema().items():
            field = cells.list.eval(pl.element().struct.field(name)) if in_list else cells.struct.field(name)
            yield from _fields(field, inner, f"{path}.{name}".lstrip("."), in_list, depth + 1)
    elif isinstance(dtype, pl.List):
        joined = cells.list.eval(pl.element().explode()) if in_list else cells
        yield from _fields(joined, dtype.inner, path, True, depth + 1)
    else:
        yield path, cells.cast(pl.List(pl.String)).list.join(LEGS) if in_list else cells
