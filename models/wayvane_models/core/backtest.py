"""Cross-validation over time, with the user's own cut-offs. It trains and predicts through a task's public calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl

from wayvane_models.core.frames import Frame, given_back
from wayvane_models.errors import InputError

C = TypeVar("C")
DEFAULT = "default"
"""Stands for whichever method training chose."""
FOLDS = 3
"""Where no cut-offs are given."""


@dataclass(frozen=True)
class Backtest:
    predictions: Frame
    """Each method's predictions from each `cutoff`, beside the `actual` outcome and the `error`."""
    scores: Frame
    """Each method's mean error, and its error relative to the baseline's."""


def cross_validate(
    cutoffs: Sequence[C],
    train: Callable[[C], Any],
    predict: Callable[[Any, C, str | None], pl.DataFrame],
    methods: Sequence[str],
    *,
    refit: bool,
    as_pandas: bool,
) -> Backtest:
    """`methods` begins with the baseline. The model is trained at the first cut-off, or with `refit` at each."""
    folds, model = [], None
    for cutoff in sorted(set(cutoffs)):  # type: ignore[type-var]
        model = train(cutoff) if refit or model is None else model
        for method in dict.fromkeys([None, *methods]):
            fold = predict(model, cutoff, method).drop_nulls("error").drop("method", "warnings", strict=False)
            folds.append(
                fold.select(pl.lit(cutoff).alias("cutoff"), pl.lit(method or DEFAULT).alias("method"), pl.all())
            )
    if not any(map(len, folds)):
        raise InputError("Nothing was observed after the cut-offs, so there is nothing to score.")
    predictions = pl.concat([fold for fold in folds if len(fold)], how="diagonal_relaxed")
    scores = predictions.group_by("method", maintain_order=True).agg(predictions=pl.len(), error=pl.mean("error"))
    scores = scores.with_columns(vs_baseline=pl.col("error") / pl.col("error").filter(method=methods[0]).first())
    return Backtest(given_back(predictions, as_pandas), given_back(scores, as_pandas))
