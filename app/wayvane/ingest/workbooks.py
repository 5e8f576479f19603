"""What an xlsx file says of its sheets besides their values."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from wayvane.errors import TooLarge

BLOCK = 1 << 20
DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def check_extent(name: str, path: Path, cells: float) -> None:
    """A sheet is held as one rectangle, so a stray cell far from the table costs as much as a table that reaches it."""
    if not zipfile.is_zipfile(path):  # the old format has at most 256 columns of 65,536 rows
        return
    with zipfile.ZipFile(path) as book:
        for member in (each for each in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", each)):
            stated = DIMENSION.search(next(_blocks(book, member), b""))
            if stated and _number(stated[1]) * int(stated[2]) <= cells:
                continue
            column, row = b"A", 1  # the stated extent also counts empty cells that have a format
            for block in _blocks(book, member):
                columns, rows = zip((column, b"1"), *FILLED_CELL.findall(block), strict=True)
                column, row = max(set(columns), key=_number), max(row, int(rows[-1]))
                if _number(column) * row > cells:
                    raise TooLarge(
                        f"A sheet of {name} reaches to {column.decode()}{row} or beyond, and may span {cells:,.0f} "
                        "cells. Delete any stray cell outside the table, or save the table as CSV."
                    )


def _blocks(book: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """Each ends before a tag."""
    with book.open(member) as xml:
        rest = b""
        for block in iter(partial(xml.read, BLOCK), b""):
            whole, mark, rest = (rest[:BLOCK] + block).rpartition(b"<")
            rest = mark + rest
            yield whole


def _number(column: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(column)))
