"""The one reader of users' files: it yields parsed rows, a chunk at a time, each with its fault if it has one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import msgspec
import polars as pl

from wayvane.errors import Invalid
from wayvane.ingest import asides
from wayvane.ingest.cells import Parser, missing, second_of
from wayvane.ingest.encodings import confirm_guess
from wayvane.ingest.faults import FAULT, faults_of
from wayvane.ingest.files import File
from wayvane.ingest.headers import Matched, match, recogniser, title
from wayvane.ingest.kind import NOW, OFFSET, PERIODS, SECOND, TODAY, Cell, Derived, Kind, RowWarning
from wayvane.ingest.limits import NONE, Limits
from wayvane.ingest.nested import Nesting
from wayvane.ingest.options import ReadOptions, pairs
from wayvane.ingest.report import FileSummary, Warnings
from wayvane.ingest.rows import FIRST, LEFT_OUT, PART, SheetRows
from wayvane.ingest.sheets import ROW, Sheet, frame_sheet
from wayvane.ingest.spelling import Speller
from wayvane.ingest.staging import put_away
from wayvane.ingest.survey import Survey
from wayvane.ingest.texts import open_text
from wayvane_models.training import Progress

IN_UTC = "#{} in UTC"
"""For a column of local times: null in a cell that is not in UTC, and false in one that is a midnight."""


@dataclass
class Reader:
    kind: Kind
    options: ReadOptions
    now: datetime
    scratch: Path
    limits: Limits = NONE
    usual_encoding: str | None = None
    """Of the text files that are not Unicode."""
    progress: Progress = lambda step, share: None
    understood: list[FileSummary] = field(default_factory=list)
    warnings: Warnings = field(default_factory=Warnings)
    is_plain: bool = False
    """Whether each cell of the last sheet had one reading, whatever the others were."""

    def read(self, files: Iterable[File]) -> Iterator[tuple[Sheet, pl.DataFrame]]:
        for file in files:
            with self.blamed_on(file.name):
                yield from self.read_sheet(self.open(file))

    def anew(self) -> "Reader":
        return replace(self, understood=[], warnings=Warnings())

    def read_sheet(self, sheet: Sheet) -> Iterator[tuple[Sheet, pl.DataFrame]]:
        return ((sheet, self.finish(sheet, matched, rows)) for matched, rows in self.parse(sheet))

    def parse(self, sheet: Sheet) -> Iterator[tuple[Matched, pl.DataFrame]]:
        matched = match(sheet, self.kind, self.options)
        rows = SheetRows(sheet, self.kind, matched, self.options)
        survey = Survey(matched, sheet.is_guessed)
        chunks: list[tuple[pl.LazyFrame, Path, float]] = []
        for cells, share in rows:
            survey.note(cells.filter(pl.col(LEFT_OUT).is_null()))
            path = self.scratch / f"cells-{len(chunks)}.parquet"
            chunks.append((put_away(cells, path) if chunks else cells.lazy(), path, share))
            if share < 1:
                self.progress("Reading", share / 2)
        if sheet.is_guessed:
            confirm_guess(
                sheet, matched.headers.values(), [survey.foreign_name, *matched.labels.values()], self.options
            )
        spelling = Speller(sheet, self.kind, matched, survey, self.options, self.now.date()).spelling()
        self.is_plain = survey.is_plain()
        ignored = sorted({place for place, header in matched.unused.items() if header} | rows.idle)
        self.understood.append(
            FileSummary(
                file=sheet.name,
                layout=matched.layout and matched.layout.name,
                encoding=sheet.encoding,
                columns=matched.sources,
                readings=spelling.settled,
                ignored_columns=[title(sheet, place) for place in ignored],
            )
        )
        assert self.now.tzinfo
        for kept, path, share in chunks:
            parsed = self._parsed(sheet, kept.collect(), matched, survey, Parser(spelling, self.now.tzinfo))
            path.unlink(missing_ok=True)
            if share < 1:
                self.progress("Reading", (1 + share) / 2)
            if len(parsed):
                yield matched, parsed

    def finish(self, sheet: Sheet, matched: Matched, rows: pl.DataFrame) -> pl.DataFrame:
        """What depends on the file as a whole: its warnings, and its publisher's units."""
        local = [column.name for column in matched.found if IN_UTC.format(column.name) in rows.columns]
        self._warn_of(sheet, rows, map(_is_in_utc, local))
        if matched.layout:
            self._warn_of(sheet, rows, matched.layout.row_warnings)
            theirs = dict(pairs(self.options.column + self.options.set))
            rows = rows.with_columns(**{name: to for name, to in matched.layout.convert.items() if name not in theirs})
        assumed = (RowWarning(each.warning, pl.lit(True)) for each in matched.derived if each.warning)
        self._warn_of(sheet, rows, (*assumed, *self.kind.row_warnings))
        return rows.drop(TODAY)

    def open(self, file: File) -> Sheet:
        if file.format == "parquet":
            return frame_sheet(file.name, pl.scan_parquet(file.path, glob=False))
        recognise = recogniser(self.kind, self.options)
        if file.format == "workbook":
            from wayvane.ingest.workbooks import open_workbook

            return open_workbook(file, recognise, self.options, self.limits)
        values = [column for column in self.kind.columns if column.name in (*self.kind.values, *self.kind.counts)]
        whole = [column for column in self.kind.columns if column.cell is Cell.ANY]
        nesting = Nesting(*(recogniser(self.kind, self.options, columns) for columns in (values, whole)))
        if self.kind.decode and (table := self.kind.decode(file.path, self.now)) is not None:
            return frame_sheet(file.name, table.lazy())
        return open_text(file, recognise, nesting, self.options, self.usual_encoding, self.scratch, self.limits)

    def _parsed(
        self, sheet: Sheet, cells: pl.DataFrame, matched: Matched, survey: Survey, parser: Parser
    ) -> pl.DataFrame:
        parsed = {column.name: parser.parse(cells[column.name], column) for column in matched.found}
        rows = pl.DataFrame(
            {ROW: cells[ROW], PART: cells[PART], **{name: each["value"] for name, each in parsed.items()}}
        )
        absent = (missing(column) for column in matched.columns if column.name not in parsed)
        seconds = (each["second"] for each in parsed.values() if "second" in each.columns)
        rows = rows.with_columns(
            *absent,
            pl.lit(self.now.date()).alias(TODAY),
            pl.lit(next(seconds, 0), pl.Int32).alias(SECOND),
        )
        for each in matched.derived:
            rows = self._with_derived(rows, each)
        rows = self.kind.resolve(rows) if self.kind.resolve else rows
        rows = rows.with_columns(faults_of(self.kind, matched, cells, parsed, rows, self.now))
        reasons = asides.reasons(self.kind, matched, survey, cells, rows[FAULT].is_not_null())
        self._warn_of_asides(sheet, cells, reasons)
        for column in survey.dated:
            moments = parsed[column.name]
            if column.cell is Cell.LOCAL_TIME:
                rows = rows.with_columns(moments["offset"].alias(OFFSET))
            if column.cell in (Cell.DAY, *PERIODS) and "offset" in moments and (moments["offset"] == 0).any():
                in_utc = pl.when(pl.lit(moments["offset"]) == 0).then(~pl.lit(moments["is_midnight"]))
                rows = rows.with_columns(in_utc.alias(IN_UTC.format(column.name)))
        return rows.filter(reasons.is_null())

    def _with_derived(self, rows: pl.DataFrame, derived: Derived) -> pl.DataFrame:
        rows = rows.with_columns(pl.lit(self.now.replace(tzinfo=None)).alias(NOW))
        rows = rows.with_columns(derived.value.alias(derived.column))
        if rows.schema[derived.column] == pl.Datetime:
            rows = rows.with_columns(second_of(moment := pl.col(derived.column)).alias(SECOND), moment.dt.date())
        return rows.drop(NOW)

    def _warn_of(self, sheet: Sheet, rows: pl.DataFrame, row_warnings: Iterable[RowWarning]) -> None:
        conditions = {text: holds & pl.col(FAULT).is_null() for text, holds in row_warnings}
        for holds in rows.select(**conditions):
            if holds.any():
                self.warnings.add(holds.name, int(holds.sum()), f"{sheet.name}, row {rows[ROW].filter(holds)[0]}")

    def _warn_of_asides(self, sheet: Sheet, cells: pl.DataFrame, reasons: pl.Series) -> None:
        for reason in reasons.drop_nulls().unique(maintain_order=True):
            aside = cells.filter(reasons == reason)
            words = aside.select(FIRST, *self.kind.wide).cast(pl.String).row(0)
            label = ", ".join(word[:40] for word in dict.fromkeys(words) if word)
            self.warnings.add(f"left out {reason}", len(aside), f"{sheet.name}, row {aside[ROW][0]} ({label})")

    @contextmanager
    def blamed_on(self, name: str) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, msgspec.DecodeError, RecursionError) as error:
            cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
            if "utf-8" in cause.lower() or "utf8" in cause.lower():
                cause += f". Name its encoding with {self.options.spell('encoding', 'NAME')}"
            elif "csv" in cause.lower() or "escaped" in str(error):
                cause += ". Is a quotation mark left open?"
            raise Invalid(f"{name} cannot be read: {cause}.") from None


def _is_in_utc(name: str) -> RowWarning:
    in_utc = pl.col(IN_UTC.format(name))
    return RowWarning(f"{name} is in UTC, and is taken as the local time", in_utc & ~in_utc.has_nulls())
