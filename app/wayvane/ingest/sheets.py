"""The table in a file of any format: its header, and its rows under that."""

import codecs
import csv
import io
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from wayvane.errors import Invalid, TooLarge
from wayvane.ingest.files import BLOCK, File
from wayvane.ingest.limits import Limits
from wayvane.ingest.options import ReadOptions
from wayvane.ingest.workbooks import check_extent

ROW, SPILL = "#row", "#spill"
SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
HEAD_ROWS = 40

Recognise = Callable[[Sequence[str]], int]
"""How many of a row's cells are known headers."""


@dataclass(frozen=True)
class Sheet:
    name: str
    header: list[str]
    rows: pl.LazyFrame
    """Columns named by their place, from "0"; `ROW`, as the user counts; and in text files `SPILL`, a cell too many."""
    separator: str | None = None
    encoding: str | None = None

    @cached_property
    def last_row(self) -> int:
        return self.rows.select(pl.max(ROW)).collect(engine="streaming").item()


def open_sheet(file: File, recognise: Recognise, options: ReadOptions, scratch: Path, limits: Limits) -> Sheet:
    if file.format == "parquet":
        return frame_sheet(file.name, pl.scan_parquet(file.path, glob=False))
    if file.format == "workbook":
        check_extent(file.name, file.path, limits.cells)
        return _workbook(file, recognise, options.sheet)
    path, encoding = _as_utf8(file, options.encoding, scratch)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        head = text.read(BLOCK)
    if not head.strip():
        raise Invalid(f"{file.name} is empty.")
    if head.lstrip().startswith(("{", "[")) and head.lstrip()[1:].lstrip().startswith(('"', "{", "]")):
        return frame_sheet(file.name, _json(file.name, path, head, scratch, limits))
    return _delimited(file.name, path, head, recognise, encoding)


def frame_sheet(name: str, rows: pl.LazyFrame, first_row: int = 1) -> Sheet:
    header = rows.collect_schema().names()
    return Sheet(
        name, header, rows.select(pl.nth(n).alias(str(n)) for n in range(len(header))).with_row_index(ROW, first_row)
    )


def _header_of(rows: Sequence[Sequence[str]], recognise: Recognise) -> tuple[tuple[int, int], int]:
    """The quality and place of the best header: the row with the most known names, else the first full one."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    known = [recognise(row) for row in rows]
    if max(known):
        place = max(range(len(rows)), key=lambda n: (known[n], filled[n], -n))
    else:
        place = next(n for n, count in enumerate(filled) if count >= max(filled) - 1 and count >= min(2, max(filled)))
    return (known[place], filled[place]), place


def _delimited(name: str, path: Path, head: str, recognise: Recognise, encoding: str) -> Sheet:
    if len(head) == BLOCK and not re.search("[\r\n]", head):
        raise Invalid(f"{name} is not a CSV, Parquet, xlsx or JSON file: its first line has over {BLOCK:,} characters.")
    readings = []
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
        try:
            rows, lines = zip(*((row, reader.line_num) for row in islice(reader, HEAD_ROWS)), strict=True)
        except csv.Error:
            continue
        quality, place = _header_of(rows, recognise)
        readings.append((quality, separator, [cell.strip() for cell in rows[place]], lines[place]))
    if not readings:
        raise Invalid(f"{name} is not a CSV, Parquet, xlsx or JSON file, or has a quotation mark that is never closed.")
    _, separator, header, line = max(readings, key=lambda reading: reading[0])
    table = pl.scan_csv(
        path,
        has_header=False,
        separator=separator,
        eol_char="\n" if "\n" in head else "\r",
        skip_lines=line,
        schema=dict.fromkeys([*map(str, range(len(header))), SPILL], pl.String),
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
        glob=False,
    )
    return Sheet(name, header, table.with_row_index(ROW, line + 1), separator, encoding)


def _as_utf8(file: File, encoding: str | None, scratch: Path) -> tuple[Path, str]:
    """Polars reads UTF-8 alone."""
    from charset_normalizer import from_bytes

    if encoding is None:
        with file.path.open("rb") as stream:
            lines = (stream.read(BLOCK) + stream.readline(BLOCK)).splitlines(keepends=True)
        # Plain lines would only drown the evidence. UTF-16 shows in its first bytes.
        head = b"".join(lines)[:1000]
        head = head if b"\0" in head else b"".join(line for line in lines if not line.isascii())
        matches = from_bytes(head, cp_isolation=ENCODINGS, threshold=1)
        match = next((each for each in matches if "utf_8" in each.could_be_from_charset), matches.best())
        if match is None:
            raise Invalid(f"{file.name} is not a CSV, Parquet, xlsx or JSON file, or needs its --encoding named.")
        encoding = match.encoding
    if encoding in ("utf_8", "ascii"):
        return file.path, "utf_8"
    try:
        with (
            file.path.open(encoding=encoding, newline="") as text,
            tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", dir=scratch, delete=False) as copy,
        ):
            shutil.copyfileobj(text, copy)
    except (ValueError, LookupError) as error:
        raise Invalid(
            f"{file.name} cannot be read as {encoding} ({error}). Name its encoding with --encoding."
        ) from None
    return Path(copy.name), encoding


def _json(name: str, path: Path, head: str, scratch: Path, limits: Limits) -> pl.LazyFrame:
    """JSON Lines, a list of objects, or an object that holds one such list."""
    first, _, rest = head.strip().partition("\n")
    if not (first.startswith("{") and first.rstrip().endswith("}") and rest):
        document = (
            path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.stat().st_size < limits.json_mb << 20 else b""
        )
        if not document or document.count(b"{") + document.count(b"[") > limits.cells:
            raise TooLarge(f"{name} is too large for one JSON document. Split it, or write JSON Lines.")
        with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as lines:
            lines.writelines(bytes(each).replace(b"\n", b" ") + b"\n" for each in _objects(document))
        path = Path(lines.name)
    return pl.scan_ndjson(path, infer_schema_length=None) if path.stat().st_size else pl.LazyFrame()


def _objects(document: bytes) -> list[msgspec.Raw]:
    """Each stays text, which takes a tenth of the memory."""
    top: Any = msgspec.json.decode(document, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    if isinstance(top, list):
        return top
    lists = [value for value in top.values() if re.match(rb"\[\s*\{", value)]
    is_wrapper = len(lists) == len(top) == 1 or ("items" in top and lists)
    return _objects(lists[0]) if is_wrapper else [msgspec.Raw(document)]


def _workbook(file: File, recognise: Recognise, wanted: str | None) -> Sheet:
    import fastexcel

    try:
        book = fastexcel.read_excel(file.path.read_bytes())
        found = {}
        for name in [name for name in book.sheet_names if wanted is None or name.casefold() == wanted.casefold()]:
            top = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string").to_polars()
            if rows := top.fill_null("").rows():
                (known, _), place = _header_of(rows, recognise)
                found[name] = (known, place, [cell.strip() for cell in rows[place]])
        likely = [name for name, (known, _, _) in found.items() if known > 1] or list(found)
        if len(likely) != 1:
            raise Invalid(f"Choose a sheet of {file.name} that has rows with --sheet: {', '.join(book.sheet_names)}.")
        _, place, header = found[likely[0]]
        body = book.load_sheet(likely[0], header_row=None, skip_rows=place + 1, schema_sample_rows=None).to_polars()
    except fastexcel.FastExcelError as error:
        raise Invalid(f"{file.name} cannot be read as a workbook: {str(error).splitlines()[0]}") from None
    return Sheet(file.name, header, frame_sheet(file.name, body.lazy(), place + 2).rows)
