"""Reading a file of requests."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl

from wayvane.errors import Invalid, TooLarge
from wayvane.ingest.files import Unpacker
from wayvane.ingest.kind import Kind
from wayvane.ingest.limits import NONE, Limits
from wayvane.ingest.options import ReadOptions
from wayvane.ingest.reader import Reader
from wayvane.ingest.sheets import ROW, Sheet
from wayvane.scratch import scratch_folder


class Requests(NamedTuple):
    """Those of one sheet. Both tables have `ROW`."""

    fields: pl.DataFrame
    written: pl.DataFrame
    """The user's own columns, which the answers are added to."""


def read_requests(
    kind: Kind, named: Sequence[tuple[str, Path]], options: ReadOptions, now: datetime, limits: Limits = NONE
) -> list[Requests]:
    found, count = [], 0
    with scratch_folder() as scratch:
        reader = Reader(kind, options, now, scratch, limits)
        for file in Unpacker(scratch, limits).files(named):
            chunks = []
            for sheet, rows in reader.read([file]):
                if (count := count + len(rows)) > limits.rows:
                    raise TooLarge(f"The file has over {limits.rows:,} requests. Split it, or use `wayvane predict`.")
                chunks.append((sheet, rows))
            if chunks:
                fields = pl.concat(rows for _, rows in chunks)
                found.append(Requests(fields, _written(chunks[0][0], fields)))
    if not found:
        raise Invalid("There are no requests in the file.")
    return found


def _written(sheet: Sheet, fields: pl.DataFrame) -> pl.DataFrame:
    names = {header: place for place, header in reversed(list(enumerate(sheet.header))) if header}
    kept = {
        str(place): header if names[header] == place else f"{header} ({place + 1})"
        for place, header in enumerate(sheet.header)
        if header
    }
    rows = sheet.rows.join(fields.lazy(), on=ROW, how="semi")
    return rows.select(ROW, *(pl.col(place).alias(name) for place, name in kept.items())).collect()
