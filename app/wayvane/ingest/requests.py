"""Reading a file of requests."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl

from wayvane.errors import Invalid, TooLarge
from wayvane.ingest.files import Unpacker
from wayvane.ingest.headers import title
from wayvane.ingest.kind import SECOND, Kind
from wayvane.ingest.limits import NONE, Limits
from wayvane.ingest.options import ReadOptions
from wayvane.ingest.reader import Reader
from wayvane.ingest.rows import PART
from wayvane.ingest.sheets import EXACT, ROW, Sheet
from wayvane.scratch import scratch_folder


class Requests(NamedTuple):
    """Those of one sheet. Both tables have `ROW`."""

    fields: pl.DataFrame
    written: pl.DataFrame
    """The user's own columns, which the answers are added to."""
    ignored_columns: list[str]


def read_requests(
    kind: Kind,
    named: Sequence[tuple[str, Path]],
    options: ReadOptions,
    now: datetime,
    encoding: str | None,
    limits: Limits = NONE,
) -> list[Requests]:
    found, count = [], 0
    with scratch_folder() as scratch:
        reader = Reader(kind, options, now, scratch, limits, encoding)
        for file in Unpacker(scratch, limits).files(named):
            chunks = []
            for sheet, rows in reader.read([file]):
                if (count := count + len(rows)) > limits.rows:
                    raise TooLarge(f"The file has over {limits.rows:,} requests. Split it, or use `wayvane predict`.")
                chunks.append((sheet, rows))
            if chunks:
                fields = pl.concat((rows.drop(PART, SECOND) for _, rows in chunks), how="vertical_relaxed")
                found.append(Requests(fields, _written(chunks[0][0], fields), reader.understood[-1].ignored_columns))
    if not found:
        raise Invalid("There are no requests in the file.")
    return found


def _written(sheet: Sheet, fields: pl.DataFrame) -> pl.DataFrame:
    """A column without a header is kept if it holds anything."""
    chunks = (cells.join(fields, on=ROW, how="semi") for cells, _ in sheet.read(range(len(sheet.header))))
    rows = pl.concat(chunks, how="vertical_relaxed").with_columns(pl.col(pl.String).str.strip_prefix(EXACT))
    kept: dict[str, str] = {}
    for place, header in enumerate(sheet.header):
        if header or rows[str(place)].is_not_null().any():
            kept[f"{header} ({place + 1})" if header in kept else title(sheet, place)] = str(place)
    return rows.select(ROW, *(pl.col(place).alias(name) for name, place in kept.items()))
