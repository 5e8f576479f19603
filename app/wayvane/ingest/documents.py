"""The table in a file of JSON or JSON Lines."""

import codecs
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from wayvane.errors import TooLarge
from wayvane.ingest import amadeus
from wayvane.ingest.blocks import MAX_ROW_BYTES, whole_rows
from wayvane.ingest.limits import Limits
from wayvane.ingest.nested import Nesting, flattened
from wayvane.ingest.sheets import ROW, Chunk, Sheet


def open_json(name: str, path: Path, head: str, nesting: Nesting, scratch: Path, limits: Limits) -> Sheet:
    """JSON Lines, a list of objects, or an object that holds such lists."""
    first, _, rest = head.strip().partition("\n")
    is_lines = (first.startswith("{") and first.rstrip().endswith("}") and rest) or _has_long_lines(path, rest)
    if not is_lines:
        fits = path.stat().st_size < limits.json_mb << 20
        document = path.read_bytes().removeprefix(codecs.BOM_UTF8) if fits else b""
        if not fits or document.count(b"{") + document.count(b"[") > limits.cells:
            raise TooLarge(f"{name} is too large for one JSON document. Split it, or write JSON Lines.")
        path = _as_lines((bytes(each).replace(b"\n", b" ") for each in _objects(document)), scratch)
    if amadeus.MARK.search(head):
        lines = (line for block, _ in whole_rows(name, path, 0, b"\n", None) for line in block.split(b"\n"))
        rows = (row for line in lines if line.strip() for row in amadeus.rows_of(line))
        path = _as_lines(map(msgspec.json.encode, rows), scratch)

    def tables() -> Iterator[Chunk]:
        for block, share in whole_rows(name, path, 0, b"\n", None):
            yield flattened(pl.read_ndjson(block, infer_schema_length=None), nesting), share

    header = list(dict.fromkeys(column for table, _ in tables() for column in table.columns))

    def read(places: Sequence[int]) -> Iterator[Chunk]:
        row = 1
        for table, share in tables():
            cells = {str(n): table.get_column(header[n], default=pl.Series([None] * len(table))) for n in places}
            yield pl.DataFrame(cells).with_row_index(ROW, row), share
            row += len(table)

    return Sheet(name, header, read)


def _has_long_lines(path: Path, after_first_line: str) -> bool:
    """Whether it is JSON Lines whose first line is longer than the head."""
    if after_first_line:
        return False
    with path.open("rb") as stream:
        return stream.readline(MAX_ROW_BYTES).rstrip().endswith(b"}") and stream.read(1) == b"{"


def _as_lines(lines: Iterable[bytes], scratch: Path) -> Path:
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as file:
        file.writelines(line + b"\n" for line in lines)
    return Path(file.name)


def _objects(document: bytes) -> list[msgspec.Raw]:
    """Each stays text, which takes a tenth of the memory."""
    top: Any = msgspec.json.decode(document, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    if isinstance(top, list):
        return top
    lists = [value for value in top.values() if re.match(rb"\[\s*\{", value)]
    is_wrapper = len(lists) == len(top) == 1 or ("items" in top and lists)
    return _objects(lists[0]) if is_wrapper else [msgspec.Raw(document)]
