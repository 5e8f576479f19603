"""Flight numbers as people write them: `CA1831`, `CA 1831`, `1831` and `01831` are one flight of CA."""

import re
from functools import lru_cache

import polars as pl

from wayvane_models.names.codes import airline_code, distinct, respelled

_GROUPED = re.compile(r"^([1-9])[,.'\s]([0-9]{3})$")  # as a spreadsheet formats any number
_PREFIX = "[A-Z]{3}|[A-Z][A-Z0-9]|[0-9][A-Z]"
_BETWEEN_LEGS = re.compile(rf"\s*(?:\|\||->|[/+,;|&>→])\s*|\s+-\s+|(?<=[0-9])[ -](?=(?:{_PREFIX})[ -]?[0-9]{{2}})")
THEN = "/"
"""Stands between the numbers of a connection's legs."""
_NUMBERED = re.compile(rf"({_PREFIX})?[ -]?0*([0-9]{{1,5}}[A-Z]?)(?:\.0+)?")


@lru_cache(1 << 16)
def joined_legs(text: str) -> str:
    """`LH 941 + LH778` and `LH941/778` are `LH941/LH778`. Any text that names no connection stays as it is."""
    legs, code = [], ""
    for leg in _BETWEEN_LEGS.split(text.upper()):
        if not (match := _NUMBERED.fullmatch(leg)):
            return text
        legs.append((code := airline_code(match[1] or code)) + match[2])
    return THEN.join(legs) if len(legs) > 1 and not _GROUPED.match(text) else text


@lru_cache(1 << 16)
def split_flight_number(text: str) -> tuple[str | None, str]:
    """The airline's code, if the text begins with one, and the number. A connection keeps its legs' codes."""
    if THEN in (text := _GROUPED.sub(r"\1\2", text.upper())):
        return split_flight_number(text.partition(THEN)[0])[0], text
    match = _NUMBERED.fullmatch(text)
    return (match[1] and airline_code(match[1]), match[2]) if match else (None, text)


def owner(airline: str | None, prefix: str | None) -> str | None:
    """BA1511 is BA's flight, also in a row of AA, which may operate it and have a 1511 of its own."""
    airline = airline and airline_code(airline)
    return prefix if not airline or (prefix and len(prefix) == len(airline)) else airline


def is_another_airlines(airline: str) -> pl.Expr:
    """Whether the `flight_number` begins with the code of another airline than the row's."""
    prefix = pl.col("flight_number").str.extract(f"^({_PREFIX})[ -]?[0-9]{{1,5}}[A-Z]?$")
    return (prefix.str.len_chars() == pl.col(airline).str.len_chars()) & (prefix != pl.col(airline).str.to_uppercase())


def with_split_flight_numbers(rows: pl.DataFrame, airline: str) -> pl.DataFrame:
    """Leaves the bare `flight_number`, and its `owner` in the `airline` column."""
    rows, written = rows.with_columns(respelled(rows[airline], airline_code)), distinct(rows["flight_number"])
    if written and all(split_flight_number(text) == (None, text) for text in written):
        return rows
    prefix, number = (
        pl.col("flight_number").replace_strict(
            {text: split_flight_number(text)[part] for text in written}, default=None, return_dtype=pl.String
        )
        for part in (0, 1)
    )
    is_code = prefix.str.len_chars() == pl.col(airline).str.len_chars()
    return rows.with_columns(pl.coalesce(pl.when(is_code).then(prefix), airline, prefix).alias(airline), number)
