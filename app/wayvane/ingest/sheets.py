"""The table in a file of any format: its header, and its rows under that."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import zip_longest
from typing import NamedTuple

import polars as pl

ROW, SPILL = "#row", "#spill"
EXACT = "\N{INVISIBLE SEPARATOR}"
"""Begins a number that its file held as a number, in a column that also holds text. Its decimal mark is a point."""
HEAD_ROWS = 40
CHUNK_ROWS, CHUNK_CELLS = 100_000, 1_500_000

Recognise = Callable[[Sequence[str]], int]
"""How many of a row's cells are known headers."""
Chunk = tuple[pl.DataFrame, float]
"""Rows, and the share of the file that is read with them."""


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    read: Callable[[Sequence[int]], Iterator[Chunk]]
    """The columns at some places, named by their place; `ROW`, as the user counts; in text `SPILL`, a cell too many."""
    subheader: Sequence[str] = ()
    """Of a header in two rows, the lower row alone."""
    separator: str | None = None
    encoding: str | None = None
    is_guessed: bool = False
    """Whether the encoding is a guess."""
    is_workbook: bool = False


class Header(NamedTuple):
    quality: tuple[int, int]
    last_row: int
    cells: list[str]
    lower: Sequence[str] = ()


def frame_sheet(name: str, rows: pl.LazyFrame) -> Sheet:
    return Sheet(name, rows.collect_schema().names(), slices_of(rows, first_row=1))


def slices_of(rows: pl.LazyFrame, first_row: int) -> Callable[[Sequence[int]], Iterator[Chunk]]:
    def read(places: Sequence[int]) -> Iterator[Chunk]:
        total, step = rows.select(pl.len()).collect().item(), chunk_rows(len(places))
        for start in range(0, total, step):
            chunk = rows.slice(start, step).select(pl.nth(n).alias(str(n)) for n in places).collect()
            yield chunk.with_row_index(ROW, first_row + start), min((start + step) / total, 1)

    return read


def chunk_rows(width: int) -> int:
    return max(min(CHUNK_ROWS, CHUNK_CELLS // max(width, 1)), 1)


def gathered(blocks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Small blocks joined into chunks, each of which has a fixed cost."""
    waiting: list[pl.DataFrame] = []
    for block, share in blocks:
        waiting.append(block)
        if sum(map(len, waiting)) >= chunk_rows(block.width):
            yield pl.concat(waiting), share
            waiting = []
    if waiting:
        yield pl.concat(waiting), 1


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return (EXACT + cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")).alias(cells.name)
    if cells.dtype == pl.Duration:
        return cells.map_elements(duration_text, pl.String)
    return cells.cast(pl.String)


def duration_text(duration: timedelta) -> str:
    """With a sign, which tells it from a time of day."""
    minutes, seconds = divmod(round(abs(duration.total_seconds())), 60)
    return f"{'-' if duration.days < 0 else '+'}{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def find_header(rows: Sequence[Sequence[str]], recognise: Recognise) -> Header:
    """The row, or pair of rows, with the most known names. Without any, the first full one."""
    rows = [[cell.strip() for cell in row] for row in rows]
    headers: list[Header] = []
    for place, row in enumerate(rows):
        if place and _is_two_rows(rows[place - 1], row):
            both = _joined(rows[place - 1], row)
            known = max(recognise([*both, *row]), headers.pop().quality[0])
            headers.append(Header((known, sum(map(bool, both))), place, both, row))
        else:
            headers.append(Header((recognise(row), sum(map(bool, row))), place, list(row)))
    best = max(headers, key=lambda header: (header.quality, -header.last_row))
    fewest = max(best.quality[1] - 1, min(2, best.quality[1]))
    return best if best.quality[0] else next(header for header in headers if header.quality[1] >= fewest)


def _is_two_rows(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Some of the upper cells head several columns, and one spans both rows or the lower ones repeat."""
    if len(set(upper) - {""}) < 2 or any(re.fullmatch(r"[\d\s.,:/+T-]*\d", cell) for cell in (*upper, *lower)):
        return False
    columns, named = list(zip_longest(upper, lower, fillvalue="")), [cell for cell in lower if cell]
    grouped = any(sub and sub != top and top in ("", columns[n][0]) for n, (top, sub) in enumerate(columns[1:]))
    return grouped and (any(top and sub in ("", top) for top, sub in columns) or len(set(named)) < len(named))


def _joined(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    group, cells = "", []
    for top, sub in zip_longest(upper, lower, fillvalue=""):
        cells.append(top if sub in ("", top) else f"{top or group} {sub}".strip())
        group = "" if sub in ("", top) else top or group
    return cells
