"""What every task's training takes and gives."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

Row = dict[str, str | int | float | None]
Progress = Callable[[str, float], None]
"""Told the name of the current step and the share of it that is done."""

ERRORS = pl.Schema(
    {"case": pl.UInt64(), "moment": pl.Datetime("us"), "error": pl.Float64(), "baseline": pl.Float64()}
    | {"forecasts": pl.Int64()}
)
"""Out-of-sample errors of the default method and of the baseline, with the moment at which they were forecast.

Two models that are scored on one history give the same question the same `case`.
"""


def as_errors(rows: pl.DataFrame, case: Sequence[str]) -> pl.DataFrame:
    """In the schema `ERRORS`. `case` names the columns that tell one question from another."""
    return rows.with_columns(case=pl.struct(case).hash()).select(*ERRORS).cast(ERRORS)


def joined_errors(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([ERRORS.to_frame(), *parts])


def prefixed(prefix: str, progress: Progress) -> Progress:
    return lambda step, share: progress(f"{prefix}: {step}", share)


class TrainingError(ValueError):
    """The data or the options do not allow training; the message says why."""


@dataclass(frozen=True)
class Options:
    methods: Sequence[str] = ()
    """Methods to train besides those that are always tried."""
    seed: int = 0
    tune: bool = False
    settings: Mapping[str, str] = field(default_factory=dict)
    """The task's own settings, as typed."""
    progress: Progress = lambda step, share: None

    def check_methods(self, known: Collection[str]) -> None:
        if unknown := sorted(set(self.methods) - set(known)):
            raise TrainingError(f"There is no method called {unknown[0]!r}. The methods are: {', '.join(known)}.")


@dataclass(frozen=True)
class Table:
    """One table of a backtest's report. It is printed, and stored as JSON."""

    title: str
    rows: list[Row]
    detail: bool = False
    """Kept with a version, but not printed after its training."""


def share(part: ArrayLike, whole: ArrayLike) -> float | None:
    """One sum over another, for a table; None if there is no whole."""
    above, below = (np.asarray(values, float).sum() for values in (part, whole))
    return round(float(above / below), 4) if below else None


def as_details(tables: Sequence[Table]) -> list[Table]:
    return [replace(table, detail=True) for table in tables]


class Model(Protocol):
    def save(self, folder: Path) -> None:
        """Write files that run no code when loaded: JSON or ONNX."""


M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Trained(Generic[M]):
    model: M
    """Every trained method, refitted on all the data."""
    method: str
    """The method that won the backtest."""
    through: datetime
    """The newest observation used, without a time zone."""
    errors: pl.DataFrame
    """The winner's backtest, in the schema `ERRORS`."""
    report: list[Table]
    notes: list[str] = field(default_factory=list)
    """What a user should know, such as why the baseline is served."""
