"""The names that repeat from row to row, which each kind keeps in a table of series."""

import threading
from dataclasses import dataclass, field
from typing import Self

import polars as pl
import sqlalchemy as sa

from wayvane.store import bulk, changes
from wayvane.store.changes import Revision
from wayvane.store.names import Spellings
from wayvane.store.tables import Shape

HASH = "#hash"
MAX_CHUNKS = 64


@dataclass(frozen=True)
class Series:
    shape: Shape
    rows: pl.DataFrame
    """Each in the row of its id, which is `series`."""
    spellings: dict[str, str] = field(default_factory=dict)

    @classmethod
    def empty(cls, shape: Shape) -> Self:
        return cls(shape, pl.DataFrame(schema=shape.series_schema | {HASH: pl.UInt64()}))

    def extended(self, more: pl.DataFrame) -> Self:
        (spellings := Spellings(self.spellings)).learn(more, self.shape.named)
        rows = pl.concat([self.rows, more.with_columns(self._hash())])
        return type(self)(self.shape, rows.rechunk() if rows.n_chunks() > MAX_CHUNKS else rows, spellings.first)

    def numbered(self, batch: pl.DataFrame) -> pl.DataFrame:
        """With each row's `series`, null if it is new. Only the series with a hash of the batch's are joined."""
        likely = self.rows.filter(pl.col(HASH).is_in(batch.select(self._hash()).to_series().implode())).drop(HASH)
        return batch.join(likely, on=self.shape.series, how="left", maintain_order="left")

    def _hash(self) -> pl.Expr:
        return pl.struct(self.shape.series).hash().alias(HASH)


class SeriesCache:
    """Imports only add series, so each is read once."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[Revision, Series]] = {}
        self._lock = threading.Lock()

    def of(self, connection: sa.Connection, shape: Shape) -> Series:
        """Those that are committed."""
        with self._lock:
            revision, known = self._known.get(shape.kind) or (Revision(), Series.empty(shape))
            if not changes.has(connection, revision):
                known = Series.empty(shape)
            table = shape.series_table
            query = sa.select(table).where(table.c.id >= len(known.rows)).order_by(table.c.id)
            if len(newer := bulk.read(connection, query, shape.series_schema)):
                known = known.extended(newer)
            self._known[shape.kind] = changes.latest(connection), known
            return known
