"""Whether a new version may go live."""

from typing import NamedTuple

import polars as pl

ENOUGH_FORECASTS = 100
CLEARLY_WORSE = 1.05


class Verdict(NamedTuple):
    passed: bool
    reason: str


def error_vs_baseline(errors: pl.DataFrame) -> float | None:
    error, baseline = errors.select("error", "baseline").sum().row(0)
    return error / baseline if baseline else None


def judge(backtest: pl.DataFrame, live_record: pl.DataFrame | None) -> Verdict:
    """Both are `ERRORS`: the new version's backtest, and the live one's on what it was not trained on."""
    error, baseline = backtest.select("error", "baseline").sum().row(0)
    if not error <= baseline * (1 + 1e-9):
        return Verdict(False, "Its backtest is worse than the baseline's.")
    if live_record is None:
        return Verdict(True, "Its backtest is no worse than the baseline's.")

    # Each is taken relative to the baseline, since the two may have scored different samples at a moment.
    theirs = live_record.join(backtest, on="moment", how="semi")
    ours = backtest.join(live_record, on="moment", how="semi")
    new, old = error_vs_baseline(ours), error_vs_baseline(theirs)
    if new is None or old is None or theirs["cases"].sum() < ENOUGH_FORECASTS:
        return Verdict(True, "It is no worse than the baseline, and too little is new to compare it with the live one.")
    figures = f"Since the live version was trained, its error is {new:.3f} of the baseline's, against {old:.3f}"
    if new > old * CLEARLY_WORSE:
        return Verdict(False, f"{figures}: clearly worse.")
    return Verdict(True, f"{figures}.")
