"""Small uploads that arrive together are read and stored together, since nearly all of their cost is fixed.

Each still gets the result that it would get alone. Wherever that is in doubt, it is read alone.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from wayvane.errors import Problem, Unavailable
from wayvane.home import Home
from wayvane.ingest.faults import FAULT
from wayvane.ingest.files import Unpacker
from wayvane.ingest.importing import Chunks, Import
from wayvane.ingest.kind import Kind
from wayvane.ingest.limits import Limits
from wayvane.ingest.options import ImportOptions
from wayvane.ingest.reader import Reader
from wayvane.ingest.report import Imported
from wayvane.ingest.sheets import ROW, Chunk, Sheet
from wayvane.scratch import scratch_folder
from wayvane.store.tables import SHAPES

NAME = "the upload"
MAX_ROWS = 1 << 14
"""Of an upload that is read with others. Each one's rows are numbered from a multiple of this."""


class NotPlain(Exception):
    """The uploads cannot be read as one sheet."""


def import_together(
    home: Home, kind: Kind, bodies: Sequence[bytes], options: ImportOptions, limits: Limits
) -> list[Imported | Problem]:
    """Each is stored whole or not at all, as if they had come one after another."""
    with scratch_folder() as scratch:
        now, results = home.settings.now(), dict[int, Imported | Problem]()
        readers = [
            Reader(kind, options, now, scratch / str(n), limits, home.settings.encoding) for n in range(len(bodies))
        ]
        for reader, body in zip(readers, bodies, strict=True):
            reader.scratch.mkdir()
            _upload_of(reader).write_bytes(body)
        read, staged = _read_together(readers) if len(readers) > 1 and not options.wide else {}, {}
        for number, reader in enumerate(readers):
            try:
                each = Import(reader, options, read.get(number) or _read_alone(reader))
                if len(kind.wide) > 1 or options.dry_run or each.report.rows_read > MAX_ROWS:
                    results[number] = each.store(home.observations)
                else:
                    staged[number] = each, pl.concat([SHAPES[kind.name].schema.to_frame(), *each.batches()])
            except Unavailable:
                raise
            except Problem as problem:
                results[number] = problem
        counts = home.observations.write_each(kind.name, [rows for _, rows in staged.values()], replace=options.replace)
        results |= {number: each.finished(its) for (number, (each, _)), its in zip(staged.items(), counts, strict=True)}
    return [results[number] for number in range(len(bodies))]


def _upload_of(reader: Reader) -> Path:
    return reader.scratch / "upload"


def _read_alone(reader: Reader) -> Chunks:
    return reader.read(Unpacker(reader.scratch, reader.limits).files([(NAME, _upload_of(reader))]))


def _read_together(readers: Sequence[Reader]) -> dict[int, Chunks]:
    alike: dict[Hashable, dict[int, Sheet]] = defaultdict(dict)
    for number, reader in enumerate(readers):
        with suppress(Problem), reader.blamed_on(NAME):
            file = next(Unpacker(reader.scratch, reader.limits).files([(NAME, _upload_of(reader))]))
            if (
                file.path == _upload_of(reader)
                and file.format != "workbook"
                and not (sheet := reader.open(file)).is_guessed
            ):
                alike[tuple(sheet.header), tuple(sheet.subheader), sheet.separator, sheet.encoding][number] = sheet
    read: dict[int, Chunks] = {}
    for sheets in (each for each in alike.values() if len(each) > 1):
        with suppress(Problem, NotPlain), readers[0].blamed_on(NAME):
            read |= _read_as_one(sheets, readers)
    return read


def _read_as_one(sheets: dict[int, Sheet], readers: Sequence[Reader]) -> dict[int, Chunks]:
    def cells(places: Sequence[int]) -> Iterator[Chunk]:
        parts = [(number, part) for number, sheet in sheets.items() for part, _ in sheet.read(places)]
        if not parts or any(part[ROW][-1] >= MAX_ROWS for _, part in parts if len(part)):
            raise NotPlain
        yield pl.concat(part.with_columns(pl.col(ROW) + number * MAX_ROWS) for number, part in parts), 1

    joint, first = readers[min(sheets)].anew(), sheets[min(sheets)]
    parsed = list(joint.parse(replace(first, read=cells)))
    if len(parsed) != 1 or not joint.is_plain or joint.warnings.counts:
        raise NotPlain
    ((matched, rows),), read = parsed, dict[int, Chunks]()
    rows = rows.with_columns(pl.col(ROW) % MAX_ROWS, upload=pl.col(ROW) // MAX_ROWS)
    for (number,), its in rows.partition_by("upload", as_dict=True, include_key=False).items():
        if its[FAULT].null_count() == len(its):  # a bad row may be a note or a total, which only its own file tells
            readers[number].understood += joint.understood
            read[number] = [(sheets[number], readers[number].finish(sheets[number], matched, its))]
    return read
