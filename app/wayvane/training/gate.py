"""Whether a new version may go live."""

from typing import NamedTuple

import polars as pl

MIN_FORECASTS = 100
CLEARLY_WORSE = 1.05
FAR_LESS_DATA = 0.5


class Verdict(NamedTuple):
    passed: bool
    reason: str


class Incumbent(NamedTuple):
    """The live version."""

    errors: pl.DataFrame
    """On what it was not trained on, in the schema `ERRORS`."""
    backtest_error: float | None
    rows: int
    advice_errors: pl.DataFrame | None = None


def error_vs_baseline(errors: pl.DataFrame) -> float | None:
    error, baseline = errors.select("error", "baseline").sum().row(0)
    return error / baseline if baseline else None


def judge(backtest: pl.DataFrame, rows: int, live: Incumbent | None, advice: pl.DataFrame | None = None) -> Verdict:
    """Of a version with these backtest `ERRORS`, which was trained on so many rows."""
    verdict = _judge_forecasts(backtest, rows, live)
    if verdict.passed and advice is not None and live and live.advice_errors is not None:
        return _judge_advice(advice, live.advice_errors) or verdict
    return verdict


def _judge_advice(backtest: pl.DataFrame, live: pl.DataFrame) -> Verdict | None:
    """A few lucky waits can make either look better, so the gap must also hold from day to day."""
    both = backtest.join(live.select("case", theirs="error"), on="case")
    new, old, baseline = both.select("error", "theirs", "baseline").sum().row(0)
    gaps = both.group_by("moment").agg(gap=(pl.col("error") - pl.col("theirs")).sum())["gap"]
    if len(both) < MIN_FORECASTS or not baseline or new <= old * CLEARLY_WORSE or (gaps > 0).sum() <= (gaps < 0).sum():
        return None
    return Verdict(
        False,
        f"For {len(both):,} travellers since the live version was trained, its advice takes {1 - new / baseline:.0%} "
        f"of the best saving, against {1 - old / baseline:.0%}: clearly worse.",
    )


def _judge_forecasts(backtest: pl.DataFrame, rows: int, live: Incumbent | None) -> Verdict:
    error, baseline = backtest.select("error", "baseline").sum().row(0)
    if not error <= baseline * (1 + 1e-9):
        return Verdict(False, "Its backtest is worse than the baseline's.")
    alone = (
        "Its backtest is no worse than the baseline's" if len(backtest) else "It has too little history for a backtest"
    )
    if live is None:
        return Verdict(True, f"{alone}.")

    both = backtest.join(live.errors.select("case", theirs="error"), on="case")
    new, old, baseline, forecasts = both.select("error", "theirs", "baseline", "forecasts").sum().row(0)
    if forecasts >= MIN_FORECASTS and baseline:
        figures = (
            f"In {forecasts:,} forecasts since the live version was trained, its error is {new / baseline:.3f} of the "
            f"baseline's, against {old / baseline:.3f}"
        )
        worse = new > old * CLEARLY_WORSE
        return Verdict(not worse, f"{figures}{': clearly worse' * worse}.")

    # Without a backtest, a version has shown nothing better than the baseline.
    new, old = (1 if ratio is None else ratio for ratio in (error_vs_baseline(backtest), live.backtest_error))
    if rows < live.rows * FAR_LESS_DATA and new > old * CLEARLY_WORSE:
        return Verdict(
            False,
            f"It has {rows:,} rows to the live version's {live.rows:,}, and a clearly worse backtest: {new:.3f} of the "
            f"baseline's error, against {old:.3f}.",
        )
    return Verdict(True, f"{alone}, and too little is new to compare it with the live one.")
