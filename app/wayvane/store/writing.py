"""One transaction's rows, merged with those that are stored."""

from collections import Counter, defaultdict
from datetime import date

import polars as pl
import sqlalchemy as sa

from wayvane.store import bulk, changes, estimates, tallies
from wayvane.store.names import Spellings
from wayvane.store.passes import with_stored_passes
from wayvane.store.series import Series
from wayvane.store.usual_prices import UsualPrices

SOURCE = "#source"
"""Numbers the imports that are written together. Each counts as coming after those with a lower number."""
OUTCOME, STORED = "#outcome", "#stored"
MAX_SEEKS = 20_000
"""Stored rows are looked up by each pair of a time and a series, unless there are more pairs than this."""
FEW_SERIES, FEW_DAYS = 500, 2


class Writing:
    def __init__(
        self, connection: sa.Connection, series: Series, spellings: Spellings, usual: UsualPrices, replace: bool
    ) -> None:
        self.connection, self.series, self.shape = connection, series, series.shape
        self.spellings, self.usual, self.replace = spellings, usual, replace
        self.counts: dict[int, Counter[str]] = defaultdict(Counter)
        """Of each source: the rows `added`, `updated`, `unchanged` and `removed`, and the `implausible` prices."""
        self.days: list[date] = []
        self.changed: list[pl.DataFrame] | None = []
        """The rows as they now stand, while they are few."""
        self.added: list[pl.DataFrame] = []

    def add(self, batch: pl.DataFrame) -> None:
        """No key may repeat within a source, and rows that the shape keeps `together` must share a batch."""
        rows = self._numbered(self.spellings.unified(batch, self.shape.named))
        is_alone = SOURCE not in rows.columns
        rows = rows.with_columns(pl.lit(0).alias(SOURCE)) if is_alone else rows
        if "price" in self.shape.values:
            for source in self.usual.odd(self.connection, self.series, rows, SOURCE)[SOURCE]:
                self.counts[source]["implausible"] += 1
        if is_alone:
            return self._merge(rows)
        turns = rows.select(pl.int_range(pl.len()).over(self.shape.row_key)).to_series()
        for turn in turns.unique().sort():
            self._merge(rows.filter(turns == turn))
        return None

    def log(self, simulated: bool) -> None:
        if self.days:
            rows, removes = (
                pl.concat(self.changed) if self.changed else None,
                any(c["removed"] for c in self.counts.values()),
            )
            days = min(self.days), max(self.days)
            if removes:
                tallies.count_again(self.connection, self.shape, *days)
            elif self.added:
                tallies.add(self.connection, self.shape, self.added)
            changes.log(self.connection, self.shape.kind, *days, rows=rows, removes=removes, simulated=simulated)

    def _numbered(self, batch: pl.DataFrame) -> pl.DataFrame:
        rows, names = self.series.numbered(batch), self.shape.series
        if not rows["series"].has_nulls():
            return rows
        fresh = rows.filter(pl.col("series").is_null()).select(names).unique().sort(names)
        fresh = fresh.with_row_index("series", len(self.series.rows))
        bulk.insert(self.connection, self.shape.series_table, fresh.rename({"series": "id"}))
        self.series = self.series.extended(fresh)
        return self.series.numbered(batch)

    def _merge(self, rows: pl.DataFrame) -> None:
        shape, key, values, stored = self.shape, self.shape.row_key, list(self.shape.values), self._stored(rows)
        both = rows.join(stored.with_columns(pl.lit(True).alias(STORED)), on=key, how="left", suffix=" stored")
        if not self.replace:
            filled = [name for name in values if name not in ("passes", "estimates", *shape.latest)]
            if "estimates" in values:
                texts = pl.concat_str("estimates stored", "estimates", separator=" ", ignore_nulls=True)
                both = both.with_columns(estimates=estimates.merged(texts))
            both = both.with_columns(
                (pl.min_horizontal if name in shape.lowest else pl.coalesce)(name, f"{name} stored") for name in filled
            )
        if "passes" in values:
            both = with_stored_passes(both)
        differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name} stored")) for name in values)
        outcome = pl.when(pl.col(STORED).is_null()).then(pl.lit("added")).when(differs).then(pl.lit("updated"))
        both = both.select(*rows.columns, outcome.otherwise(pl.lit("unchanged")).alias(OUTCOME))
        if shape.whole and self.replace:
            left_out = stored.join(rows, on=key, how="anti").join(self.series.rows, on="series")
            left_out = left_out.join(rows.select(*shape.whole, SOURCE).unique(), on=shape.whole)
            both = pl.concat([both, left_out.select(*rows.columns, pl.lit("removed").alias(OUTCOME))])
        for source, name, count in both.group_by(SOURCE, OUTCOME).len().iter_rows():
            self.counts[source][name] += count
        if len(touched := both.filter(pl.col(OUTCOME) != "unchanged").sort(key)):
            self._write(touched)

    def _write(self, touched: pl.DataFrame) -> None:
        shape, kept = self.shape, touched.filter(pl.col(OUTCOME) != "removed")
        bulk.delete(self.connection, shape.table, touched.filter(pl.col(OUTCOME) != "added").select(shape.row_key))
        bulk.insert(self.connection, shape.table, kept.select(shape.row_schema.names()))
        self.days += touched[shape.when].gather([0, -1]).cast(pl.Date).to_list()
        if len(added := touched.filter(pl.col(OUTCOME) == "added")):
            self.added.append(tallies.of_rows(shape, added))
        if self.changed is not None:
            self.changed.append(kept.select(shape.schema.names()))
            self.changed = self.changed if sum(map(len, self.changed)) <= changes.MAX_ROWS else None

    def _stored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """At least those with the keys of these rows."""
        shape, connection, columns = self.shape, self.connection, self.shape.table.c
        times, ids = rows[shape.when].unique(), rows["series"].unique()
        if shape.whole and self.replace:
            ids = self.series.rows.join(rows, on=shape.together, how="semi")["series"]
        if len(times) * len(ids) <= MAX_SEEKS:
            chosen = [
                bulk.is_among(connection, columns[shape.when], times),
                bulk.is_among(connection, columns.series, ids),
            ]
        else:
            first, last = times.sort().gather([0, -1]).cast(pl.Date)
            chosen = shape.within(first, last)
            if len(ids) <= FEW_SERIES or (last - first).days < FEW_DAYS:
                chosen.append(bulk.is_among(connection, columns.series, ids))
        return bulk.read(connection, sa.select(shape.table).where(*chosen), shape.row_schema)
