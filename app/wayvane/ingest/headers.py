"""Which of a sheet's columns are which of ours."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest import wide
from wayvane.ingest.kind import Column, Kind, Layout
from wayvane.ingest.options import ReadOptions, pairs
from wayvane.ingest.sheets import ROW, SPILL, Recognise, Sheet


@dataclass(frozen=True)
class Matched:
    rows: pl.LazyFrame
    """The unparsed cells under our names, with `ROW` and `SPILL`."""
    columns: tuple[Column, ...]
    sources: dict[str, str]
    """Where each column that was found comes from, in the file's words."""
    layout: Layout | None


def plain(header: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


def recogniser(kind: Kind, options: ReadOptions) -> Recognise:
    if options.wide and len(kind.wide) > 1:
        return lambda cells: 0  # a matrix has only the user's own names
    ours = " ".join(f"{column.name} {column.aliases}" for column in kind.columns)
    publishers = " ".join(name for layout in kind.layouts for name in layout.headers.values())
    mapped = [part for _, header in pairs(options.column) for part in (header, *header.split("+"))]
    known = {plain(name) for name in [*f"{ours} {publishers}".replace("+", " ").split(), *mapped]} - {""}
    return lambda cells: len(known.intersection(map(plain, cells)))


def match(sheet: Sheet, kind: Kind, options: ReadOptions) -> Matched:
    mapped, constants = dict(pairs(options.column)), dict(pairs(options.set))
    names = [column.name for column in kind.columns]
    for name in [*mapped, *constants, *dict(pairs(options.exclude))]:
        if name not in names:
            raise Invalid(f"{name!r} is not a column of {kind.name}. Its columns are: {', '.join(names)}.")
    if options.wide and options.wide not in kind.wide:
        raise Invalid(f"For {kind.name}, --wide takes {' or '.join(kind.wide) or 'no column'}.")

    headers = [plain(header) for header in sheet.header]
    layout = next((each for each in kind.layouts if all(plain(mark) in headers for mark in each.marks.split())), None)
    columns = kind.columns + (layout.extra if layout else ())
    spread = [options.wide, *kind.counts] if options.wide else []
    places: dict[str, list[int]] = {}
    for column in columns:
        if column.name in mapped:
            places[column.name] = _find(sheet, headers, [[mapped[column.name]], mapped[column.name].split("+")])
            if not places[column.name]:
                raise Invalid(f"{sheet.name} has no column {mapped[column.name]!r}. {_listing(sheet)}")
    for column in columns:
        if column.name in places or column.name in spread:
            continue
        if options.wide and len(kind.wide) > 1:
            found = [0] if column.name in kind.wide else []
        else:
            usual = f"{layout.headers.get(column.name, '') if layout else ''} {column.name} {column.aliases}"
            free = ["" if any(n in taken for taken in places.values()) else h for n, h in enumerate(headers)]
            found = _find(sheet, free, [name.split("+") for name in usual.split()])
        if found:
            places[column.name] = found

    missing = [c.name for c in columns if c.required and c.name not in [*places, *constants, *spread]]
    if missing:
        raise Invalid(_lacks(sheet, kind, missing, recognised=len(places) > 0))
    sources = {name: " + ".join(sheet.header[n] or f"no. {n + 1}" for n in found) for name, found in places.items()}
    cells = {name: _joined(found) for name, found in places.items()}
    for name, value in constants.items():
        # A constant fills gaps but never overrules a file: that would pool two currencies, say.
        given = cells.get(name, pl.lit(None)).cast(pl.String).str.strip_chars()
        cells[name] = pl.coalesce(pl.when(given != "").then(given), pl.lit(value))
        sources[name] = f"{sources[name]}, else {value}" if name in sources else f"always {value}"

    rows = sheet.rows if sheet.separator else sheet.rows.with_columns(pl.lit(None, pl.String).alias(SPILL))
    used = [str(n) for found in places.values() for n in found]
    if options.wide:
        labels = {str(n): header for n, header in enumerate(sheet.header) if header and str(n) not in used}
        if not labels:
            raise Invalid(f"{sheet.name} has no columns left for --wide. {_listing(sheet)}")
        if len(kind.wide) > 1:
            rows, labels = wide.without_totals(rows, labels, used[-1])
        rows = wide.lengthened(rows, labels, used)
        cells |= dict(zip(spread, (pl.col("variable"), pl.col("value")), strict=True))
        sources |= dict(zip(spread, ("the other headers", "the cells under them"), strict=True))
        used = ["value"]
    schema = rows.collect_schema()
    filled = (pl.col(n).str.contains(r"\S") if schema[n] == pl.String else pl.col(n).is_not_null() for n in used)
    return Matched(rows.filter(pl.any_horizontal(False, *filled)).select(ROW, SPILL, **cells), columns, sources, layout)


def _find(sheet: Sheet, headers: list[str], candidates: Sequence[Sequence[str]]) -> list[int]:
    """The places of the first candidate whose parts are all there."""
    for candidate in candidates:
        parts = [plain(part) for part in candidate]
        if all(part and part in headers for part in parts):
            if twice := [name for name, part in zip(candidate, parts, strict=True) if headers.count(part) > 1]:
                raise Invalid(f"{sheet.name} has two columns called {twice[0]!r}. Rename or remove one.")
            return [headers.index(part) for part in parts]
    return []


def _joined(places: list[int]) -> pl.Expr:
    if len(places) == 1:
        return pl.col(str(places[0]))
    # A workbook's date has a time of midnight, and its time of day has a date in 1899.
    padding = r"\.0+$| 00:00:00(\.0+)?$|^1899-12-3. "
    parts = (pl.col(str(n)).cast(pl.String).str.strip_chars().str.replace(padding, "") for n in places)
    return pl.concat_str(parts, separator=" ")


def _lacks(sheet: Sheet, kind: Kind, missing: list[str], recognised: bool) -> str:
    wanted = ", ".join(missing)
    if not recognised and any(re.fullmatch(r"[\d./:-]+", header) for header in sheet.header[:3]):
        return f"{sheet.name} has no header row. Add one that names the columns: {wanted}."
    hint = (
        f" If its headers are the names of each {' or '.join(kind.wide)}, say --wide {kind.wide[-1]}."
        if kind.wide
        else ""
    )
    how = f"Name one with --column {missing[0]}=HEADER, or give a constant with --set {missing[0]}=VALUE."
    return f"{sheet.name} has no column for {wanted}. {how}{hint} {_listing(sheet)}"


def _listing(sheet: Sheet) -> str:
    listed = ", ".join(header[:40] for header in sheet.header[:40])
    encoding = f", read as {sheet.encoding} (see --encoding)" if sheet.encoding and not listed.isascii() else ""
    return f"Its headers are{encoding}: {listed}."
