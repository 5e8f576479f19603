"""Importing: files are read and checked to the end, staged on disk, and then stored in one transaction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from wayvane.errors import Invalid
from wayvane.home import Home
from wayvane.ingest.faults import FAULT
from wayvane.ingest.files import Unpacker
from wayvane.ingest.kind import Kind
from wayvane.ingest.kinds.fares import IMPLAUSIBLE
from wayvane.ingest.limits import NONE, Limits
from wayvane.ingest.options import ImportOptions, choice
from wayvane.ingest.reader import Reader
from wayvane.ingest.repeats import Merger
from wayvane.ingest.report import LISTED, BadRow, Imported
from wayvane.ingest.rows import FILE, PART
from wayvane.ingest.sheets import ROW, Sheet, frame_sheet
from wayvane.ingest.staging import Staging
from wayvane.scratch import scratch_folder
from wayvane.store.names import Spellings
from wayvane.store.tables import SHAPES
from wayvane_models.training import Progress

FEW_BAD_ROWS = 0.2
"""A larger share of bad rows points to a misread column rather than to slips, and skipping them is not advised."""

Chunks = Iterable[tuple[Sheet, pl.DataFrame]]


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
    with scratch_folder() as scratch:
        reader = Reader(kind, options, home.settings.now(), scratch, limits, home.settings.encoding, progress)
        chunks = reader.read(Unpacker(scratch, limits).files(named))
        return Import(reader, options, chunks).store(into or home.observations)


def import_frame(home: Home, kind: Kind, frame: pl.DataFrame, *, simulated: bool = False) -> Imported:
    with scratch_folder() as scratch:
        reader = Reader(kind, options := ImportOptions(), home.settings.now(), scratch)
        chunks = reader.read_sheet(frame_sheet("the table", frame.lazy()))
        return Import(reader, options, chunks).store(home.observations, simulated)


class Import:
    """Rows that have been read and checked to the end."""

    def __init__(self, reader: Reader, options: ImportOptions, chunks: Chunks) -> None:
        kind = reader.kind
        if options.sum and not kind.counts:
            raise Invalid(f"Rows of {kind.name} cannot be added up. Leave out {options.spell('sum')}.")
        report, staging = Imported(kind=kind.name, dry_run=options.dry_run), Staging(SHAPES[kind.name], reader.scratch)
        spellings = Spellings()
        for sheet, rows in chunks:
            staging.add(spellings.unified(_tidied(reader, sheet, rows, options, report), staging.shape.named))
        reader.progress("Reading", 1)
        report.files = reader.understood
        report.ignored_columns = list(dict.fromkeys(name for file in report.files for name in file.ignored_columns))
        if report.rejected and not (options.skip_bad_rows or options.dry_run):
            raise _bad_rows(kind, report, options)
        if report.skipped and report.skipped + report.rejected == report.rows_read:
            ignored = f" These columns were not read: {', '.join(report.ignored_columns)}." * bool(
                report.ignored_columns
            )
            how = f"Name its column with {options.spell('column', f'{kind.values[0]}=HEADER')}."
            raise Invalid(
                f"Nothing was stored, because no row has a value for {' or '.join(kind.values)}.{ignored} {how}",
                ignored_columns=report.ignored_columns,
            )

        self.reader, self.options, self.report, self.staging, self.spellings = (
            reader,
            options,
            report,
            staging,
            spellings,
        )

    def store(self, store: Store, simulated: bool = False) -> Imported:
        if self.options.dry_run or not self.staging.parts:
            for _ in self.batches():  # conflicting rows show only here
                pass
            return self.finished(Counter())
        return self.finished(
            store.write(self.report.kind, self.batches(), replace=self.options.replace, simulated=simulated)
        )

    def batches(self) -> Iterator[pl.DataFrame]:
        """With one row for each key."""
        reader, report = self.reader, self.report
        if len(times := self.staging.times()):
            report.first, report.last, report.gaps = times["time"][0], times["time"][-1], _gaps(times["time"])
            merger = Merger(reader.kind, self.options, reader.warnings)
            yield from filter(len, map(merger.one_row_a_key, self.staging.batches(times, reader.progress)))

    def finished(self, counts: Counter[str]) -> Imported:
        self.reader.warnings.add(IMPLAUSIBLE, counts.pop("implausible", 0))
        warnings = self.reader.warnings.texts() + ["There are no rows under the header."] * (not self.report.rows_read)
        for names in self.spellings.lookalikes()[:10]:
            warnings.append(f"{' and '.join(map(repr, names))} look alike, and are stored as different names.")
        return self.report.model_copy(update={**counts, "warnings": warnings})


def _tidied(reader: Reader, sheet: Sheet, rows: pl.DataFrame, options: ImportOptions, report: Imported) -> pl.DataFrame:
    """The rows to store, in the stored columns. The others are counted in the report."""
    kind, shape, is_good = reader.kind, SHAPES[reader.kind.name], pl.col(FAULT).is_null()
    if bad := len(rows) - rows[FAULT].null_count():
        listed = rows.remove(is_good).select(pl.col(ROW).alias("row"), FAULT).head(LISTED - len(report.bad_rows))
        report.bad_rows += [BadRow(file=sheet.name, **row) for row in listed.unnest(FAULT).iter_rows(named=True)]
    if options.sum:  # a part that is missing or bad leaves its sum unknown
        rows = rows.drop_nulls(shape.key).with_columns(pl.when(is_good).then(pl.col(kind.counts)))
    tidied = kind.tidy(rows if options.sum or not bad else rows.filter(is_good))
    says_nothing = pl.all_horizontal(pl.col(kind.values).is_null()) if kind.values else pl.lit(False)
    if kind.keeps_gaps:  # unless the file has nothing else
        says_nothing = says_nothing & says_nothing.all()
    skipped = tidied.filter(says_nothing, is_good)[ROW]
    reader.warnings.add(
        f"skipped, for want of {' or '.join(kind.values)}", len(skipped), f"{sheet.name}, row {skipped.first()!s}"
    )
    report.rows_read += bad + tidied[FAULT].null_count()
    report.rejected += bad
    report.skipped += len(skipped)
    kept = tidied if options.sum or not len(skipped) else tidied.remove(says_nothing)
    return kept.select(*shape.schema, ROW, PART, pl.lit(sheet.name).alias(FILE)).cast(shape.schema)


def _bad_rows(kind: Kind, report: Imported, options: ImportOptions) -> Invalid:
    """A cell that is left out of a matrix would count as 0, so there skipping is never advised."""
    listed, are_few = (
        "; ".join(map(str, report.bad_rows[:5])),
        report.rejected <= max(FEW_BAD_ROWS * report.rows_read, 1),
    )
    may_skip = are_few and report.rejected < report.rows_read and len(kind.wide) < 2
    advice = f", or take the rest with {options.spell('skip_bad_rows')}"
    return Invalid(
        f"Nothing was stored, because of {report.rejected:,} bad row{'s' * (report.rejected > 1)}: {listed}. "
        f"Correct the file{advice * may_skip}.",
        bad_rows=[row.model_dump() for row in report.bad_rows],
        ignored_columns=report.ignored_columns,
        choices=[choice("skip_bad_rows", True, "Store the other rows")] * may_skip,
    )


def _gaps(times: pl.Series) -> list[Any]:
    if len(times) < 3:
        return []
    steps = times.to_frame().select(after=pl.col("time").shift(), before="time", step=pl.col("time").diff())
    return steps.filter(pl.col("step") > pl.col("step").median() * 1.5).head(LISTED).drop("step").rows()
