"""The one reader of users' files: it yields parsed rows, a chunk at a time, each with its fault if it has one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
import polars as pl
from pydantic import BaseModel

from wayvane.errors import Invalid
from wayvane.ingest.cells import Spelling
from wayvane.ingest.files import File
from wayvane.ingest.headers import Matched, match, recogniser
from wayvane.ingest.kind import Cell, Check, Kind
from wayvane.ingest.limits import Limits
from wayvane.ingest.options import ReadOptions, pairs
from wayvane.ingest.sheets import ROW, SPILL, Sheet, open_sheet

FAULT = "#fault"
"""Null, or the `column`, `value` and `cause` of a row's first fault."""
CHUNK_ROWS = 100_000


class Understood(BaseModel):
    file: str
    layout: str | None
    encoding: str | None
    columns: dict[str, str]


@dataclass
class Reader:
    kind: Kind
    options: ReadOptions
    now: datetime
    scratch: Path
    limits: Limits
    understood: list[Understood] = field(default_factory=list)

    def read(self, files: Iterable[File]) -> Iterator[tuple[Sheet, pl.DataFrame]]:
        for file in files:
            with _blamed_on(file.name):
                sheet = open_sheet(file, recogniser(self.kind, self.options), self.options, self.scratch, self.limits)
                yield from self.read_sheet(sheet)

    def read_sheet(self, sheet: Sheet) -> Iterator[tuple[Sheet, pl.DataFrame]]:
        matched = match(sheet, self.kind, self.options)
        layout = matched.layout and matched.layout.name
        self.understood.append(
            Understood(file=sheet.name, layout=layout, encoding=sheet.encoding, columns=matched.sources)
        )
        assert self.now.tzinfo
        spelling = Spelling.of(sheet, matched, self.options, self.now.tzinfo)
        for cells in matched.rows.collect_batches(chunk_size=CHUNK_ROWS):
            for name, value in pairs(self.options.exclude):
                if name in cells.columns:
                    cells = cells.remove(
                        pl.col(name).cast(pl.String).str.strip_chars().str.to_lowercase() == value.lower()
                    )
            if len(cells):
                yield sheet, self._parsed(cells, matched, spelling)

    def _parsed(self, cells: pl.DataFrame, matched: Matched, spelling: Spelling) -> pl.DataFrame:
        values = {ROW: cells[ROW]}
        checks = [
            Check(
                SPILL,
                "is a cell too many: is a separator in the row not quoted?",
                pl.lit(cells[SPILL].str.contains(r"\S")),
            )
        ]
        for column in matched.columns:
            name = column.name
            if name not in cells.columns:
                absent = spelling.parse(pl.Series([None], dtype=pl.String), column)[0]
                values[name] = absent.clear(len(cells))
                continue
            values[name], empty = spelling.parse(cells[name], column)
            checks.append(Check(name, f"is not {column.cell.value}", pl.col(name).is_null() & ~pl.lit(empty)))
            if column.required and not column.may_be_empty:
                checks.append(Check(name, "is empty", pl.lit(empty)))
            if column.cell is Cell.SEEN_DAY:
                checks.append(Check(name, "is in the future", pl.col(name) > self.now.date() + timedelta(1)))
        checks += [check for check in self.kind.checks if check.column in cells.columns]

        rows = pl.DataFrame(values)
        failed = rows.select(pl.coalesce(pl.when(check.fails).then(n) for n, check in enumerate(checks))).to_series()
        faults = [pl.lit(None, pl.Struct(dict.fromkeys(("column", "value", "cause"), pl.String)))]
        for n in failed.drop_nulls().unique():
            name, cause, _ = checks[n]
            header = pl.lit(matched.sources.get(name, "after the last"))
            fault = pl.struct(
                column=header, value=pl.lit(cells[name]).cast(pl.String).str.head(80), cause=pl.lit(cause)
            )
            faults.append(pl.when(pl.lit(failed) == n).then(fault))
        theirs = dict(pairs(self.options.column + self.options.set))
        convert = {n: e for n, e in matched.layout.convert.items() if n not in theirs} if matched.layout else {}
        return rows.with_columns(pl.coalesce(faults).alias(FAULT), **convert)


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, msgspec.DecodeError, RecursionError) as error:
        cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
        if "utf-8" in cause.lower() or "utf8" in cause.lower():
            cause += ". Name its encoding with --encoding"
        elif "csv" in cause.lower() or "escaped" in str(error):
            cause += ". Is a quotation mark left open?"
        raise Invalid(f"{name} cannot be read: {cause}.") from None
