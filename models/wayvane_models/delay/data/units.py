"""Columns, records and time. Every duration is in minutes, and every moment in minutes since 1970, UTC."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wayvane_models.runtime.compiled import compilable

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Records = NDArray[Any]
"""A structured array."""
Record: TypeAlias = Any
"""One of `Records` in compiled code, where its fields are attributes."""

HOUR, DAY = 60, 1440
EPOCH = datetime(1970, 1, 1)
NEVER = 200_000_000
"""The moment of what has not happened, in the year 2350."""


@dataclass(frozen=True)
class RecordArray:
    """Records whose columns are attributes, so that one function can take all of them or, compiled, one."""

    records: Records

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.records for part in parts], dtype=parts[0].records.dtype))

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(taken(self.records, rows))

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.records[name]


def taken(records: Records, rows: Ints | Mask | slice) -> Records:
    """A copy. Indexing would make it a field at a time, and take ten times as long."""
    if isinstance(rows, slice):
        rows = np.arange(*rows.indices(len(records)))
    return records.compress(rows) if rows.dtype == bool else records.take(rows)


@compilable
def put(row: Floats, at: int, values: Iterable[float]) -> int:
    """Writes features from a column on, and returns the next."""
    for value in values:
        row[at] = value
        at += 1
    return at


def to_minutes(moment: datetime) -> int:
    """A moment without a time zone is in UTC."""
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() // 60)


def to_datetime(minutes: int) -> datetime:
    return EPOCH + timedelta(minutes=int(minutes))
