"""The one rule by which every task chooses the method that it serves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayvane_models.training import ERRORS

MIN_GAIN = 0.01
"""Of the baseline's error. A smaller gain is not worth a model's risks."""
MIN_GROUPS = 5
"""Fewer give no standard error to speak of."""

LOSSES = pl.Schema(
    {"method": pl.String(), "case": pl.UInt64(), "moment": pl.Datetime("us"), "group": pl.UInt64()}
    | {"error": pl.Float64(), "forecasts": pl.Int64()}
)
"""A backtest: each method's error in the same cases. The errors of one group rise and fall together."""


@dataclass(frozen=True)
class Choice:
    method: str
    """Served by default."""
    baseline: str
    proven: tuple[str, ...] = ()
    """The methods that clearly beat the baseline in the backtest."""

    def warnings(self, method: str) -> list[str]:
        """For an answer by this method."""
        if method == self.baseline or method in self.proven:
            return []
        return [f"{method} is untested: no backtest has shown that it beats {self.baseline} on this data."]


def choose(losses: pl.DataFrame, baseline: str, untested: str | None = None) -> Choice:
    """Of the methods that clearly beat the baseline, the first in `losses`, unless a later one clearly beats that.

    Without any it is `untested`, a method that is known to do well without training, unless it did worse.
    """
    totals = losses.group_by("method", "group", maintain_order=True).agg(pl.sum("error"))
    errors = {
        name: its.sort("group")["error"].to_numpy() for (name,), its in totals.group_by("method", maintain_order=True)
    }
    naive = errors.get(baseline, np.zeros(0))
    if proven := tuple(name for name in errors if _clearly_beats(errors[name], naive)):
        best = reduce(lambda best, name: name if _clearly_beats(errors[name], errors[best]) else best, proven)
        return Choice(best, baseline, proven)
    return Choice(untested if untested and errors.get(untested, naive).sum() <= naive.sum() else baseline, baseline)


def _clearly_beats(errors: NDArray[Any], others: NDArray[Any]) -> bool:
    return errors.sum() < (1 - MIN_GAIN) * others.sum() and is_significant(others - errors, np.arange(len(errors)))


def is_significant(gains: NDArray[Any], groups: NDArray[Any]) -> bool:
    """Whether the gains add up to over two standard errors, clustered by group."""
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], gains)
    return len(totals) >= MIN_GROUPS and bool(totals.mean() > 2 * totals.std(ddof=1) / np.sqrt(len(totals)))


def as_losses(rows: pl.DataFrame, case: Sequence[str], group: Sequence[str]) -> pl.DataFrame:
    """In the schema `LOSSES`, given the columns that tell one case, and one group, from another."""
    return rows.with_columns(case=pl.struct(case).hash(), group=pl.struct(group).hash()).select(*LOSSES).cast(LOSSES)


def joined_losses(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([LOSSES.to_frame(), *parts])


def beside_baseline(losses: pl.DataFrame, choice: Choice) -> pl.DataFrame:
    """The chosen method's losses in the schema `ERRORS`."""
    naive = losses.filter(method=choice.baseline).select("case", baseline="error")
    return losses.filter(method=choice.method).join(naive, on="case", maintain_order="left").select(*ERRORS)
