"""A text file, a few megabytes at a time."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wayvane.errors import Invalid

READ_BYTES, MAX_ROW_BYTES = 8 << 20, 16 << 20


def whole_rows(name: str, path: Path, skipped: int, end: bytes, quote: bytes | None) -> Iterator[tuple[bytes, float]]:
    """Each block with the share read so far. Polars' own streaming would read hundreds of megabytes ahead."""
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
