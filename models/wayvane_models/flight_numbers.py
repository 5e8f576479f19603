"""Flight numbers as people write them: `CA1831`, `CA 1831`, `1831` and `01831` are one flight of CA."""

import re
from functools import lru_cache

import polars as pl

_GROUPED = re.compile(r"^([1-9])[,.'\s]([0-9]{3})$")  # as a spreadsheet formats any number
_NUMBERED = re.compile(r"([A-Z]{3}|[A-Z][A-Z0-9]|[0-9][A-Z])?[ -]?0*([0-9]{1,5}[A-Z]?)(?:\.0+)?")


@lru_cache(1 << 16)
def split_flight_number(text: str) -> tuple[str | None, str]:
    """The airline's code, if the text begins with one, and the number."""
    text = _GROUPED.sub(r"\1\2", text.upper())
    match = _NUMBERED.fullmatch(text)
    return (match[1], match[2]) if match else (None, text)


def with_split_flight_numbers(rows: pl.DataFrame, airline: str) -> pl.DataFrame:
    """Leaves the bare `flight_number`, and fills an empty `airline` column from its prefix."""
    written = rows["flight_number"].drop_nulls().unique().to_list()
    prefix, number = (
        pl.col("flight_number").replace_strict(
            {text: split_flight_number(text)[part] for text in written}, default=None, return_dtype=pl.String
        )
        for part in (0, 1)
    )
    return rows.with_columns(pl.coalesce(airline, prefix), number)
