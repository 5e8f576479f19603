"""The table in a workbook, as a person sees it: a merged cell fills its range, and a cell shows its format."""

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

import polars as pl
import python_calamine as calamine

from wayvane.errors import Invalid, TooLarge
from wayvane.ingest import xlsx
from wayvane.ingest.files import File
from wayvane.ingest.limits import Limits
from wayvane.ingest.options import ReadOptions, choice
from wayvane.ingest.sheets import (
    EXACT,
    HEAD_ROWS,
    Header,
    Recognise,
    Sheet,
    as_text,
    chunk_rows,
    duration_text,
    find_header,
    slices_of,
)

ALMOST = timedelta(seconds=0.5)
"""A time that was filled down by adding fractions of a day drifts by less than this."""


def open_workbook(file: File, recognise: Recognise, options: ReadOptions, limits: Limits) -> Sheet:
    with ExitStack() as stack:
        archive = stack.enter_context(zipfile.ZipFile(file.path)) if zipfile.is_zipfile(file.path) else None
        try:
            book = calamine.load_workbook(stack.enter_context(file.path.open("rb")))
            found = {}
            for name in _candidates(book, options.sheet):
                if archive and (member := xlsx.member_of(archive, name)):
                    xlsx.check_extent(archive, member, f"sheet {name!r} of {file.name}", limits.cells)
                if (sheet := book.get_sheet_by_name(name, load_merged_cells=True)).start:
                    top = [
                        ["" if cell is None else _text(cell) for cell in row] for row in islice(_rows(sheet), HEAD_ROWS)
                    ]
                    found[name] = sheet, find_header([[cell.lstrip(EXACT) for cell in row] for row in top], recognise)
        except calamine.CalamineError as error:
            refusal = TooLarge if "limit exceeded" in str(error) else Invalid
            raise refusal(f"{file.name} cannot be read as a workbook: {str(error).splitlines()[0]}") from None
        likely = [name for name, (_, header) in found.items() if header.quality[0] > 1] or list(found)
        if len(likely) != 1:
            names = likely or book.sheet_names
            raise Invalid(
                f"Choose a sheet of {file.name} with {options.spell('sheet', 'NAME')}: {', '.join(names)}.",
                choices=[choice("sheet", name, name) for name in names],
            )
        member = xlsx.member_of(archive, likely[0]) if archive else None
        return _table(file.name, *found[likely[0]], xlsx.currency_signs(archive, member) if archive and member else {})


def _candidates(book: calamine.CalamineWorkbook, wanted: str | None) -> list[str]:
    if wanted:
        return [name for name in book.sheet_names if name.casefold() == wanted.casefold()]
    return [each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]


def _table(name: str, sheet: calamine.CalamineSheet, header: Header, signs: Mapping[int, Mapping[int, str]]) -> Sheet:
    assert sheet.start
    (top, left), rows = sheet.start, islice(_rows(sheet), header.last_row + 1, None)
    first = row = top + header.last_row + 1
    parts: list[list[pl.Series]] = [[] for _ in header.cells]
    while chunk := list(islice(rows, chunk_rows(len(parts)) // 4 + 1)):
        for place, cells in enumerate(zip(*chunk, strict=True)):
            if shown := signs.get(left + place):
                cells = tuple(_with_sign(cell, shown.get(number)) for number, cell in enumerate(cells, row))
            parts[place].append(_series(cells))
        row += len(chunk)
    table = pl.LazyFrame({str(place): _joined(column) for place, column in enumerate(parts)})
    return Sheet(name, header.cells, slices_of(table, first + 1), header.lower, is_workbook=True)


def _rows(sheet: calamine.CalamineSheet) -> Iterator[list[Any]]:
    """From the first cell that is used."""
    assert sheet.start
    (top, left), waiting, open_ranges = sheet.start, sorted(sheet.merged_cell_ranges, reverse=True), []
    for number, row in enumerate(islice(sheet.iter_rows(preserve_errors=True, empty_as_none=True), top, None), top):
        while waiting and waiting[-1][0][0] <= number:
            (first_row, start), (last_row, end) = waiting.pop()
            if first_row == number and 0 <= start - left < len(row):
                open_ranges.append((last_row, range(start - left, min(end - left + 1, len(row))), row[start - left]))
        if open_ranges:
            for _, places, value in open_ranges:
                for place in places:
                    row[place] = value
            open_ranges = [each for each in open_ranges if each[0] > number]
        yield row


def _with_sign(cell: Any, sign: str | None) -> Any:
    return f"{EXACT}{cell:.15g} {sign}" if sign and type(cell) in (int, float) else cell


def _series(cells: Sequence[Any]) -> pl.Series:
    """Of one type if the cells are, and otherwise of text."""
    types = set(map(type, cells)) - {type(None)}
    if types <= {int, float} or types in ({str}, {bool}):
        return pl.Series(cells, dtype=pl.Float64 if types & {int, float} else None)
    if calamine.CellError in types:
        cells = [cell.value if isinstance(cell, calamine.CellError) else cell for cell in cells]
    texts = {cell: _text(cell) for cell in set(cells) - {None}}
    column = pl.Series(list(map(texts.get, cells)), dtype=pl.String)
    if types == {date}:
        return column.str.to_date("%Y-%m-%d", strict=False)
    return column.str.to_datetime(time_unit="us", strict=False) if types == {datetime} else column


def _joined(parts: list[pl.Series]) -> pl.Series:
    types = {part.dtype for part in parts} - {pl.Null()}
    if len(types) > 1:
        return pl.concat(map(as_text, parts))
    return pl.concat(part.cast(*types) if types else part for part in parts) if parts else pl.Series()


def _text(cell: Any) -> str:
    match cell:
        case int() | float():
            return f"{EXACT}{cell:.15g}"
        case datetime():
            return str((cell + ALMOST).replace(microsecond=0))
        case time():
            return f"{datetime.combine(date.min, cell) + ALMOST:%H:%M:%S}"
        case timedelta():
            return duration_text(cell)
        case calamine.CellError():
            return cell.value
    return str(cell)
