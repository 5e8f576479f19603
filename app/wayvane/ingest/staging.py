"""Parsed rows, kept until all are checked and then handed out in the order of time."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from wayvane.ingest import writing
from wayvane.store.tables import Shape
from wayvane_models.training import Progress

BATCH_ROWS = 200_000
ROW_GROUP = 10_000
FILES_AT_ONCE = 16


def put_away(rows: pl.DataFrame, path: Path) -> pl.LazyFrame:
    writing.stage(rows, path, ROW_GROUP)
    return pl.scan_parquet(path, glob=False)


class Staging:
    """The first chunk stays in memory, which is all that most uploads have. Any others go to disk."""

    def __init__(self, shape: Shape, folder: Path) -> None:
        self.shape, self.folder = shape, folder
        self.parts: list[tuple[pl.LazyFrame, pl.DataFrame]] = []
        """Each with its number of `rows` at each `time`."""

    def add(self, rows: pl.DataFrame) -> None:
        if len(rows):
            rows = rows.sort(self.shape.when, maintain_order=True)  # so that a batch reads few row groups
            kept = put_away(rows, self.folder / f"{len(self.parts)}.parquet") if self.parts else rows.lazy()
            self.parts.append((kept, rows.group_by(time=self.shape.when, maintain_order=True).len("rows")))

    def times(self) -> pl.DataFrame:
        if len(counts := [times for _, times in self.parts]) == 1:
            return counts[0]
        return pl.concat(counts).group_by("time").sum().sort("time") if counts else pl.DataFrame()

    def batches(self, times: pl.DataFrame, progress: Progress) -> Iterator[pl.DataFrame]:
        """Spans of time that fit in memory. A single time with more rows is split by series."""
        if len(self.parts) == 1 and sum(times["rows"]) <= BATCH_ROWS:
            yield self.parts[0][0].collect()
        else:
            yield from self._spans(times, progress)
        progress("Writing", 1)

    def _spans(self, times: pl.DataFrame, progress: Progress) -> Iterator[pl.DataFrame]:
        number = (pl.col("rows").cum_sum() - 1) // BATCH_ROWS
        spans = times.group_by(number.alias("number"), maintain_order=True).agg(
            first=pl.min("time"), last=pl.max("time"), rows=pl.sum("rows")
        )
        for done, (_, first, last, count) in enumerate(spans.rows()):
            within, splits = pl.col(self.shape.when).is_between(first, last), count // (2 * BATCH_ROWS) + 1
            parts = [rows for rows, its in self.parts if its["time"][0] <= last and its["time"][-1] >= first]
            for split in range(splits):
                progress("Writing", (done + split / splits) / len(spans))
                chosen = within & (pl.struct(self.shape.together).hash() % splits == split) if splits > 1 else within
                some = (parts[start : start + FILES_AT_ONCE] for start in range(0, len(parts), FILES_AT_ONCE))
                yield pl.concat([pl.concat(each).filter(chosen).collect().rechunk() for each in some], rechunk=True)
