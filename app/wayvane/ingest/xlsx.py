"""What an xlsx file says of a sheet besides its values: how far it reaches, and which cells are shown as money."""

import html
import re
import zipfile
from collections.abc import Iterator
from functools import partial

from wayvane.errors import TooLarge
from wayvane.ingest import currencies

BLOCK = 1 << 20
DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def member_of(book: zipfile.ZipFile, sheet: str) -> str | None:
    """The file in the archive that holds a sheet."""
    targets = {each["Id"]: each["Target"] for each in _tags(book, "xl/_rels/workbook.xml.rels", "Relationship")}
    ids = {each["name"]: each["id"] for each in _tags(book, "xl/workbook.xml", "sheet")}
    target = targets.get(ids.get(sheet, ""), "").rpartition("/")[2]
    return next((name for name in book.namelist() if name.endswith(f"worksheets/{target}")), None)


def check_extent(book: zipfile.ZipFile, member: str, where: str, cells: float) -> None:
    """A sheet is held as one rectangle, so a stray cell far from the table costs as much as a table that reaches it."""
    stated = DIMENSION.search(next(_blocks(book, member), b""))
    if stated and _number(stated[1]) * int(stated[2]) <= cells:
        return
    column, row = b"A", 1  # the stated extent also counts empty cells that have a format
    for block in _blocks(book, member):
        columns, rows = zip((column, b"1"), *FILLED_CELL.findall(block), strict=True)
        column, row = max(set(columns), key=_number), max(row, int(rows[-1]))
        if _number(column) * row > cells:
            raise TooLarge(
                f"The {where} reaches to {column.decode()}{row} or beyond, and may span {cells:,.0f} cells. "
                "Delete any stray cell outside the table, or save the table as CSV."
            )


def currency_signs(book: zipfile.ZipFile, member: str) -> dict[int, dict[int, str]]:
    """The sign that a cell's format shows, by column and row, from 0."""
    if "xl/styles.xml" not in book.namelist():
        return {}
    formats = {each["numFmtId"]: _sign(each["formatCode"]) for each in _tags(book, "xl/styles.xml", "numFmt")}
    styles = enumerate(_tags(book, "xl/styles.xml", "xf", within="cellXfs"))
    signs = {b"%d" % n: sign for n, style in styles if (sign := formats.get(style.get("numFmtId", "")))}
    styled = re.compile(rb'c r="([A-Z]+)(\d+)"[^>]*? s="(%b)"' % b"|".join(signs))
    found: dict[bytes, dict[int, str]] = {}
    for block in _blocks(book, member) if signs else ():
        for column, row, style in styled.findall(block):
            found.setdefault(column, {})[int(row) - 1] = signs[style]
    return {_number(column) - 1: rows for column, rows in found.items()}


def _sign(format: str) -> str | None:
    """As in `[$€-407]`, `"zł"` or a bare `£`. `[$-409]` names only a language."""
    shown = re.sub(r'\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].|["\\]', r" \1 ", format.partition(";")[0])
    return next((word for word in re.split(r"[\s#0?.,()-]+", shown) if currencies.is_sign(word)), None)


def _tags(book: zipfile.ZipFile, member: str, tag: str, within: str = "") -> Iterator[dict[str, str]]:
    """The attributes of each such tag, without their prefixes."""
    xml = book.read(member).decode(errors="replace")
    if within:
        xml = xml[xml.find(within) : xml.rfind(within)]
    for attributes in re.findall(rf'<(?:\w+:)?{tag}((?:\s+[\w:]+="[^"]*")+)', xml):
        yield {name: html.unescape(value) for name, value in re.findall(r'(\w+)="([^"]*)"', attributes)}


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
