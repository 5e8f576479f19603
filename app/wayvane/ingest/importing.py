"""Importing: files are read and checked to the end, staged on disk, and then stored in one transaction."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Protocol

import polars as pl
from pydantic import BaseModel, Field

from wayvane.errors import Invalid
from wayvane.home import Home
from wayvane.ingest import writing
from wayvane.ingest.files import Unpacker
from wayvane.ingest.kind import Kind
from wayvane.ingest.limits import NONE, Limits
from wayvane.ingest.options import ImportOptions
from wayvane.ingest.reader import CHUNK_ROWS, FAULT, Reader, Understood
from wayvane.ingest.sheets import ROW, Sheet, frame_sheet
from wayvane.local_time import LocalTime
from wayvane.scratch import scratch_folder
from wayvane.store.tables import SHAPES
from wayvane_models.training import Progress

BATCH_ROWS = 200_000
LISTED = 100
FILE = "#file"
Parts = dict[Path, tuple[Any, Any]]
"""The staged files, each with its first and last time."""


class BadRow(BaseModel):
    file: str
    row: int
    column: str
    value: str | None
    cause: str

    def __str__(self) -> str:
        value = repr(self.value) if self.value and self.value.strip() else "the cell"
        return f"{self.file}, row {self.row}, column {self.column}: {value} {self.cause}"


class Imported(BaseModel):
    kind: str
    dry_run: bool
    rows_read: int = 0
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = Field(0, description="Stored cells of a card matrix's row that the new row leaves out.")
    skipped: int = Field(0, description="Rows that say nothing, such as a fare without a price.")
    rejected: int = 0
    bad_rows: list[BadRow] = Field([], description=f"The first {LISTED} rejected rows.")
    first: date | LocalTime | None = None
    last: date | LocalTime | None = None
    gaps: list[tuple[date | LocalTime, date | LocalTime]] = Field([], description="Times with missing steps between.")
    files: list[Understood] = []


class Store(Protocol):
    def write(self, kind: str, batches: Iterable[pl.DataFrame], *, replace: bool, simulated: bool) -> Counter[str]: ...


def import_files(
    home: Home,
    kind: Kind,
    named: Sequence[tuple[str, Path]],
    options: ImportOptions,
    progress: Progress = lambda step, share: None,
    limits: Limits = NONE,
    into: Store | None = None,
) -> Imported:
    def chunks(reader: Reader) -> Iterator[tuple[Sheet, pl.DataFrame]]:
        for sheet, rows in reader.read(Unpacker(reader.scratch, limits).files(named)):
            if len(rows) >= CHUNK_ROWS // 2:
                progress("Reading", rows[ROW][-1] / sheet.last_row)
            yield sheet, rows
        progress("Reading", 1)

    return _import(home, kind, chunks, options, progress, into or home.observations, limits=limits)


def import_frame(home: Home, kind: Kind, frame: pl.DataFrame, *, simulated: bool = False) -> Imported:
    sheet = frame_sheet("the table", frame.lazy())
    return _import(
        home,
        kind,
        lambda reader: reader.read_sheet(sheet),
        ImportOptions(),
        lambda *_: None,
        home.observations,
        simulated=simulated,
    )


def _import(
    home: Home,
    kind: Kind,
    chunks: Callable[[Reader], Iterable[tuple[Sheet, pl.DataFrame]]],
    options: ImportOptions,
    progress: Progress,
    store: Store,
    *,
    limits: Limits = NONE,
    simulated: bool = False,
) -> Imported:
    if options.sum and not kind.counts:
        raise Invalid(f"Rows of {kind.name} cannot be added up. Leave out --sum.")
    report = Imported(kind=kind.name, dry_run=options.dry_run)
    with scratch_folder() as scratch:
        reader = Reader(kind, options, home.settings.now(), scratch, limits)
        parts = _stage(kind, chunks(reader), reader.scratch, report)
        report.files = reader.understood
        if report.rejected and not (options.skip_bad_rows or options.dry_run):
            listed = "; ".join(map(str, report.bad_rows[:5]))
            raise Invalid(
                f"Nothing was stored, because of {report.rejected:,} bad row{'s' * (report.rejected > 1)}: {listed}. "
                "Correct the file, or take the rest with --skip-bad-rows.",
                bad_rows=[row.model_dump() for row in report.bad_rows],
            )
        if not parts:
            return report
        staged = pl.scan_parquet(list(parts))
        times = staged.group_by(time=SHAPES[kind.name].when).len().sort("time").collect(engine="streaming")
        report.first, report.last, report.gaps = times["time"][0], times["time"][-1], _gaps(times["time"])
        batches = _batches(kind, parts, times, options.sum, progress)
        if options.dry_run:
            for _ in batches:  # conflicting rows show only here
                pass
            return report
        counts = store.write(kind.name, batches, replace=options.replace, simulated=simulated)
    return report.model_copy(update=counts)


def _stage(kind: Kind, chunks: Iterable[tuple[Sheet, pl.DataFrame]], scratch: Path, report: Imported) -> Parts:
    parts: Parts = {}
    schema = SHAPES[kind.name].schema
    for sheet, rows in chunks:
        good, bad = rows.filter(pl.col(FAULT).is_null()), rows.select(pl.col(ROW).alias("row"), FAULT).drop_nulls(FAULT)
        tidied = kind.tidy(good).select(*schema, ROW, pl.lit(sheet.name).alias(FILE)).cast(schema)
        report.rows_read += len(rows)
        report.rejected += len(bad)
        report.skipped += len(good) - len(tidied)
        listed = bad.head(LISTED - len(report.bad_rows)).unnest(FAULT)
        report.bad_rows += [BadRow(file=sheet.name, **row) for row in listed.iter_rows(named=True)]
        if len(tidied):
            # In the order of time, so that a batch reads only the row groups that it needs.
            in_order = tidied.sort(SHAPES[kind.name].when, maintain_order=True)
            path, times = scratch / f"{len(parts)}.parquet", in_order[SHAPES[kind.name].when]
            writing.stage(in_order, path, row_group_size=CHUNK_ROWS // 10)
            parts[path] = times[0], times[-1]
    return parts


def _batches(kind: Kind, parts: Parts, times: pl.DataFrame, add_up: bool, progress: Progress) -> Iterator[pl.DataFrame]:
    """Stretches of time that fit in memory, with a row for each key. One time with more rows is split by series."""
    shape, batch = SHAPES[kind.name], (pl.col("len").cum_sum() - 1) // BATCH_ROWS
    stretches = times.group_by(batch, maintain_order=True).agg(
        first=pl.min("time"), last=pl.max("time"), rows=pl.sum("len")
    )
    for done, (_, first, last, count) in enumerate(stretches.rows()):
        staged = pl.scan_parquet([path for path, (start, end) in parts.items() if start <= last and end >= first])
        staged, splits = staged.filter(pl.col(shape.when).is_between(first, last)), count // (2 * BATCH_ROWS) + 1
        for split in range(splits):
            progress("Writing", (done + split / splits) / len(stretches))
            some = staged.filter(pl.struct(shape.together).hash() % splits == split) if splits > 1 else staged
            if len(rows := some.collect(engine="streaming")):
                yield _one_row_a_key(kind, rows, add_up)
    progress("Writing", 1)


def _one_row_a_key(kind: Kind, rows: pl.DataFrame, add_up: bool) -> pl.DataFrame:
    """Of rows that share a key: the lowest price, counts that agree or are added up, and otherwise the last word."""
    shape = SHAPES[kind.name]
    repeated = rows.select(shape.key).is_duplicated()
    if not repeated.any():
        return rows.drop(ROW, FILE)
    groups = rows.filter(repeated).group_by(shape.key, maintain_order=True).agg(pl.all(), rows=pl.len())
    summed = pl.lit(add_up or (kind.added_up(groups) if kind.added_up else False))
    merged = {}
    for name in shape.values:
        given = pl.col(name).list.drop_nulls()
        merged[name] = given.list.min() if name in shape.lowest else given.list.last()
        if name in kind.counts:
            _refuse_conflict(shape.key, name, groups.filter(~summed, given.list.n_unique() > 1))
            merged[name] = pl.when(summed, given.list.len() > 0).then(given.list.sum()).otherwise(merged[name])
    return pl.concat([rows.filter(~repeated).drop(ROW, FILE), groups.select(*shape.key, **merged)])


def _refuse_conflict(key: list[str], name: str, conflicts: pl.DataFrame) -> None:
    for group in conflicts.head(1).iter_rows(named=True):
        what = ", ".join(str(group[part]) for part in key)
        rows = " and ".join(
            f"{f}, row {r} ({v})" for f, r, v in list(zip(group[FILE], group[ROW], group[name], strict=True))[:4]
        )
        raise Invalid(
            f"Nothing was stored, because rows for {what} give different {name}: "
            f"{rows}. If they are parts of one total, add them up with --sum."
        )


def _gaps(times: pl.Series) -> list[Any]:
    steps = times.to_frame().select(after=pl.col("time").shift(), before="time", step=pl.col("time").diff())
    return steps.filter(pl.col("step") > pl.col("step").median() * 1.5).head(LISTED).drop("step").rows()
