"""The table in a text file: CSV with any separator, JSON or JSON Lines."""

import codecs
import csv
import io
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from wayvane.errors import Invalid, TooLarge
from wayvane.ingest.encodings import UNICODE, as_utf8, encoding_of
from wayvane.ingest.files import BLOCK, NOT_A_TABLE, File
from wayvane.ingest.limits import Limits
from wayvane.ingest.options import ReadOptions
from wayvane.ingest.sheets import HEAD_ROWS, ROW, SPILL, Chunk, Recognise, Sheet, find_header, gathered

SEPARATORS = ",;\t|"
READ_BYTES, MAX_ROW_BYTES = 8 << 20, 16 << 20


def open_text(
    file: File, recognise: Recognise, options: ReadOptions, usual_encoding: str | None, scratch: Path, limits: Limits
) -> Sheet:
    encoding = options.encoding or encoding_of(file, usual_encoding, options)
    path = file.path if encoding == "utf_8" else as_utf8(file, encoding, scratch, options)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        head = text.read(BLOCK)
    if not head.strip():
        raise Invalid(f"{file.name} is empty.")
    if re.match(r'\s*(\{\s*"|\[\s*[{\]])', head):
        sheet = _json(file.name, path, head, scratch, limits)
    else:
        sheet = _delimited(file.name, path, head, recognise)
    return replace(sheet, encoding=encoding, is_guessed=not (options.encoding or usual_encoding or encoding in UNICODE))


def _delimited(name: str, path: Path, head: str, recognise: Recognise) -> Sheet:
    if len(head) == BLOCK and not re.search("[\r\n]", head):
        raise Invalid(f"{name} {NOT_A_TABLE}: its first line has over {BLOCK:,} characters.")
    found = []
    for separator in [each for each in SEPARATORS if each in head] or SEPARATORS[:1]:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
        try:
            rows, lines = zip(*((row, reader.line_num) for row in islice(reader, HEAD_ROWS)), strict=True)
        except csv.Error:
            continue
        found.append((header := find_header(rows, recognise), separator, lines[header.last_row]))
    if not found:
        raise Invalid(f"{name} {NOT_A_TABLE}, or has a quotation mark that is never closed.")
    header, separator, line = max(found, key=lambda each: each[0].quality)
    skipped, end = len("".join(islice(io.StringIO(head, newline=""), line)).encode()), "\n" if "\n" in head else "\r"
    schema = dict.fromkeys([*map(str, range(len(header.cells))), SPILL], pl.String)

    def blocks(places: Sequence[int]) -> Iterator[Chunk]:
        row = line + 1
        for block, share in _blocks(name, path, skipped, end.encode(), b'"'):
            table = pl.scan_csv(
                block,
                has_header=False,
                separator=separator,
                eol_char=end,
                schema=schema,
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
                raise_if_empty=False,
            )
            cells = table.select(*map(str, places), SPILL).collect().with_row_index(ROW, row)
            row += len(cells)
            yield cells, share

    return Sheet(name, header.cells, lambda places: gathered(blocks(places)), header.lower, separator)


def _blocks(name: str, path: Path, skipped: int, end: bytes, quote: bytes | None) -> Iterator[tuple[bytes, float]]:
    """Whole rows. Polars' own streaming would read hundreds of megabytes ahead."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        stream.seek(skipped + len(codecs.BOM_UTF8) * (stream.read(3) == codecs.BOM_UTF8))
        rest = b""
        while len(block := rest + stream.read(READ_BYTES)) > len(rest) and stream.tell() < size:
            cut = block.rfind(end) + 1
            if (
                quote and np.count_nonzero(np.frombuffer(block, np.uint8, cut) == ord(quote)) % 2
            ):  # the line ends inside a cell
                lines = block[:cut].split(end)[:-1]
                while lines and (line := lines.pop()).count(quote) % 2 == 0:
                    cut -= len(line) + 1
                cut -= len(line) + 1
            block, rest = block[:cut], block[cut:]
            if len(rest) > MAX_ROW_BYTES:
                raise Invalid(f"{name} has a row of over {MAX_ROW_BYTES >> 20} MB. Is a quotation mark left open?")
            if block:
                yield block, stream.tell() / size
        if block:
            yield block, 1


def _json(name: str, path: Path, head: str, scratch: Path, limits: Limits) -> Sheet:
    """JSON Lines, a list of objects, or an object that holds one such list."""
    first, _, rest = head.strip().partition("\n")
    if not (first.startswith("{") and first.rstrip().endswith("}") and rest):
        fits = path.stat().st_size < limits.json_mb << 20
        document = path.read_bytes().removeprefix(codecs.BOM_UTF8) if fits else b""
        if not fits or document.count(b"{") + document.count(b"[") > limits.cells:
            raise TooLarge(f"{name} is too large for one JSON document. Split it, or write JSON Lines.")
        with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as lines:
            lines.writelines(bytes(each).replace(b"\n", b" ") + b"\n" for each in _objects(document))
        path = Path(lines.name)

    def tables() -> Iterator[Chunk]:
        for block, share in _blocks(name, path, 0, b"\n", None):
            yield pl.read_ndjson(block, infer_schema_length=None), share

    header = list(dict.fromkeys(column for table, _ in tables() for column in table.columns))

    def read(places: Sequence[int]) -> Iterator[Chunk]:
        row = 1
        for table, share in tables():
            cells = {str(n): table.get_column(header[n], default=pl.Series([None] * len(table))) for n in places}
            yield pl.DataFrame(cells).with_row_index(ROW, row), share
            row += len(table)

    return Sheet(name, header, read)


def _objects(document: bytes) -> list[msgspec.Raw]:
    """Each stays text, which takes a tenth of the memory."""
    top: Any = msgspec.json.decode(document, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    if isinstance(top, list):
        return top
    lists = [value for value in top.values() if re.match(rb"\[\s*\{", value)]
    is_wrapper = len(lists) == len(top) == 1 or ("items" in top and lists)
    return _objects(lists[0]) if is_wrapper else [msgspec.Raw(document)]
