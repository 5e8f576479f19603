"""A file of requests with each row's answer beside it. Answers come in any order, and wait on disk in blocks."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from wayvane.ingest import writing
from wayvane.ingest.requests import Requests
from wayvane.ingest.sheets import ROW
from wayvane.tasks.task import Endpoint

BLOCK_ROWS = 20_000


class AnswerFile:
    def __init__(self, endpoint: Endpoint[Any, Any], sheets: Sequence[Requests], scratch: Path) -> None:
        self.endpoint, self.sheets = endpoint, sheets
        self.paths = (scratch / f"answers-{number}.parquet" for number in count())
        self.blocks: dict[tuple[int, int], list[Path]] = defaultdict(list)
        """By the number of the sheet, and of the block in it."""
        self.columns = pl.DataFrame(schema={ROW: pl.UInt32})
        self.rows, self.failed, self.first_error = 0, 0, ""
        self.totals = pl.DataFrame()

    def add(self, sheet: int, answers: pl.DataFrame) -> int:
        """Answers by `ROW`, each with an `error` or none. Returns their number."""
        answers = answers.cast({ROW: pl.UInt32, "error": pl.String})
        self.columns = pl.concat([self.columns, answers.clear()], how="diagonal_relaxed")
        for (block,), rows in answers.group_by(pl.col(ROW).floordiv(BLOCK_ROWS).alias("#block")):
            self.blocks[sheet, block].append(self._staged(rows))
        return len(answers)

    def joined(self) -> pl.LazyFrame:
        """The whole table, which is read from disk as it is written out."""
        tables, answered = [], []
        for (sheet, block), paths in sorted(self.blocks.items()):
            ours = pl.concat([self.columns, *map(pl.read_parquet, paths)], how="diagonal_relaxed")
            ours = ours.sort(ROW, maintain_order=True).select(pl.exclude("error"), "error")
            errors, written = ours["error"].drop_nulls(), self.sheets[sheet].written
            self.rows, self.failed = self.rows + len(ours), self.failed + len(errors)
            self.first_error = self.first_error or next(iter(errors), "")
            renamed = {name: _unused(name, written.columns) for name in ours.columns if name != ROW}
            theirs = written.filter(pl.col(ROW) // BLOCK_ROWS == block)
            table = theirs.join(ours.rename(renamed), on=ROW, maintain_order="right").drop(ROW)
            tables.append(pl.scan_parquet(self._staged(table)))
            answered += [ours.filter(pl.col("error").is_null())] if self.endpoint.totals else []
        if self.endpoint.totals and len(ours := pl.concat(answered)):
            self.totals = self.endpoint.totals(ours)
            tables.append(self.totals.rename(renamed, strict=False).lazy())
        return pl.concat(tables, how="diagonal_relaxed")

    def _staged(self, table: pl.DataFrame) -> Path:
        writing.stage(table, path := next(self.paths))
        return path


def _unused(name: str, theirs: Sequence[str]) -> str:
    return _unused(f"answer_{name}", theirs) if name in theirs else name
