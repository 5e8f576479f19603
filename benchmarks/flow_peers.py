"""Wayvane beside Prophet, statsforecast and Chronos-2, on the same hubs and origins of a file in the `flow` columns.

python -m benchmarks.flow_peers FILE.parquet
"""

import argparse
import logging
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from prophet import Prophet

from wayvane.cli.output import print_table
from wayvane_models.flow import History, Series, forecast
from wayvane_models.flow.backtest import Backtest, Trial
from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import Floats, NotCovered
from wayvane_models.flow.methods.chronos import PUBLISHED, chronos
from wayvane_models.flow.methods.statistical import statistical
from wayvane_models.flow.training import default_members
from wayvane_models.training import Options

Method = Callable[[Series, int], Floats]


def prophet(series: Series, horizon: int) -> Floats:
    series = series.tail(round(series.frequency.year * (3 if series.frequency.per_day else 15)))
    steps, holidays = np.arange(len(series) + horizon), None
    if series.frequency.per_day and (named := StepCalendar(series, steps).named_days()):
        days = [(day.date, f"{day.calendar} {day.name.split(' (')[0]}", -1, 1) for day in named]
        holidays = pd.DataFrame(days, columns=["ds", "holiday", "lower_window", "upper_window"])
    frame = pd.DataFrame({"ds": series.times(steps)})
    model = Prophet(holidays=holidays, seasonality_mode="multiplicative", uncertainty_samples=0)
    model.fit(frame[:-horizon].assign(y=series.values))
    return model.predict(frame[-horizon:])["yhat"].to_numpy()


PEERS: dict[str, Method] = {
    "Prophet, with holidays": prophet,
    **{f"statsforecast {name}": partial(statistical, name) for name in ("ets", "theta", "mstl")},
    "Chronos-2, with holidays": partial(chronos, PUBLISHED),
}


def compare(hubs: list[Series], count: int) -> None:
    """The peers get each series with its closures and collapses already taken out, as Wayvane's own methods do."""
    began = time.perf_counter()
    backtest = Backtest(hubs, default_members(hubs[0].frequency), None, Options())
    backtest.plan()
    training = time.perf_counter() - began
    trials = np.random.default_rng(0).choice(np.array(backtest.trials), min(count, len(backtest.trials)), replace=False)

    def row(name: str, predict: Callable[[Trial], Floats]) -> dict[str, object]:
        predict(trials[0])  # imports and loading are not timed
        began = time.perf_counter()
        error = sum(trial.case.scaled_errors(predict(trial).clip(0)).sum() for trial in trials)
        seconds, baseline = time.perf_counter() - began, sum(trial.error("seasonal-naive") for trial in trials)
        return {
            "method": name,
            "error vs seasonal naive": error / baseline,
            "ms a forecast": 1000 * seconds / len(trials),
        }

    def ours(trial: Trial) -> Floats:
        return forecast(trial.case.past, len(trial.case.actual), trial.forecaster.plan).distribution.passengers

    rows = [row("Wayvane", ours), *(row(name, partial(theirs, peer)) for name, peer in PEERS.items())]
    print_table(f"{len(trials)} {backtest.frequency.name} forecasts; Wayvane trains in {training:.0f} s", rows)


def theirs(peer: Method, trial: Trial) -> Floats:
    try:
        return peer(trial.forecaster.unbroken, len(trial.case.actual))
    except NotCovered:
        return trial.forecaster.member("seasonal-naive")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--forecasts", type=int, default=100, help="how many of the backtest's forecasts to sample")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for group in History(pl.read_parquet(arguments.file)).by_frequency()[0].values():
        compare(group, arguments.forecasts)
