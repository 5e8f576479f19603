"""What every task's training takes and gives."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import polars as pl

from wayvane_models.errors import TrainingError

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


def prefixed(prefix: str, progress: Progress) -> Progress:
    return lambda step, share: progress(f"{prefix}: {step}", share)


@dataclass(frozen=True)
class Options:
    methods: Sequence[str] = ()
    """Methods to train besides those that are always tried."""
    seed: int = 0
    tune: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Values, or their text, for the names in the task's `SETTINGS`."""
    progress: Progress = lambda step, share: None

    def __post_init__(self) -> None:
        if isinstance(self.methods, str):
            object.__setattr__(self, "methods", [self.methods])

    def check(self, methods: Collection[str], settings: Collection[str] = ()) -> None:
        for what, given, known in (("method", self.methods, methods), ("setting", self.settings, settings)):
            if unknown := sorted(set(given) - set(known)):
                raise TrainingError(
                    f"There is no {what} called {unknown[0]!r}. The {what}s are: {', '.join(known) or 'none'}."
                )


@dataclass(frozen=True)
class Table:
    """One table of a backtest's report. It is printed, and stored as JSON."""

    title: str
    rows: list[Row]
    detail: bool = False
    """Kept with a version, but not printed after its training."""

    def __str__(self) -> str:
        with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True):
            return f"{self.title}\n{pl.DataFrame(self.rows, infer_schema_length=None)}"


class Model(Protocol):
    def save(self, folder: Path) -> None:
        """Write files that run no code when loaded: JSON or ONNX."""


M = TypeVar("M", bound=Model)
T = TypeVar("T")


@dataclass(frozen=True)
class Trained(Generic[T]):
    model: T
    """Every trained method, refitted on all the data."""
    method: str
    """The one that answers by default."""
    through: datetime
    """The newest observation used, without a time zone."""
    errors: pl.DataFrame
    """That method's backtest, in the schema `ERRORS`."""
    report: list[Table]
    notes: list[str] = field(default_factory=list)
    """What a user should know, such as why the baseline is served."""
    advice_errors: pl.DataFrame | None = None
    """The backtest of the advice that comes with the forecasts, if any does."""
