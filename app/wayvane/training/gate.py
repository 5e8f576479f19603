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


def error_vs_baseline(errors: pl.DataFrame) -> float | None:
    error, baseline = errors.select("error", "baseline").sum().row(0)
    return error / baseline if baseline else None


def judge(backtest: pl.DataFrame, rows: int, live: Incumbent | None) -> Verdict:
    """Of a version with these backtest `ERRORS`, which was trained on so many rows."""
    error, baseline = backtest.select("error", "baseline").sum().row(0)
    if not error <= baseline * (1 + 1e-9):
        return Verdict(False, "Its backtest is worse than the baseline's.")
    if live is None:
        return Verdict(True, "Its backtest is no worse than the baseline's.")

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
    return Verdict(True, "It is no worse than the baseline, and too little is new to compare it with the live one.")
