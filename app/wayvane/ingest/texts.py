"""The table in a text file: CSV with any separator, JSON or JSON Lines."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest.blocks import whole_rows
from wayvane.ingest.documents import open_json
from wayvane.ingest.encodings import UNICODE, as_utf8, encoding_of
from wayvane.ingest.files import BLOCK, NOT_A_TABLE, File
from wayvane.ingest.limits import Limits
from wayvane.ingest.nested import Nesting
from wayvane.ingest.options import ReadOptions
from wayvane.ingest.sheets import HEAD_ROWS, ROW, SPILL, Chunk, Recognise, Sheet, find_header, gathered

SEPARATORS = ",;\t|"


def open_text(
    file: File,
    recognise: Recognise,
    nesting: Nesting,
    options: ReadOptions,
    usual_encoding: str | None,
    scratch: Path,
    limits: Limits,
) -> Sheet:
    encoding = options.encoding or encoding_of(file, usual_encoding, options)
    path = file.path if encoding == "utf_8" else as_utf8(file, encoding, scratch, options)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        head = text.read(BLOCK)
    if not head.strip():
        raise Invalid(f"{file.name} is empty.")
    if re.match(r'\s*(\{\s*"|\[\s*[{\]])', head):
        sheet = open_json(file.name, path, head, nesting, scratch, limits)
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
        for block, share in whole_rows(name, path, skipped, end.encode(), b'"'):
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
