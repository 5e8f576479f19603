"""Wayvane beside Prophet, statsforecast and Chronos-2, on the same hubs and origins of a file in the `flow` columns.

python -m benchmarks.flow_peers FILE.parquet
"""

import argparse
import logging
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
import polars as pl
from prophet import Prophet

from wayvane.cli.output import print_table
from wayvane_models.flow import History, Method, Series
from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.forecaster import Forecaster
from wayvane_models.flow.method import BASELINE, BLEND, NotCovered
from wayvane_models.flow.trials import RollingTest, Trial
from wayvane_models.training import Options

PEERS = {
    "statsforecast ets": "ets",
    "statsforecast theta": "theta",
    "statsforecast mstl": "mstl",
    "Chronos-2": "chronos",
}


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


def compare(hubs: list[Series], count: int) -> None:
    """The peers get each series with its closures and collapses already taken out, as Wayvane's own methods do."""
    options = Options(settings={"chronos": "off"})
    test = RollingTest(
        hubs, [each for each in Method.all().values() if each.is_tried(hubs[0].frequency, options)], options
    )
    trials = np.random.default_rng(0).choice(np.array(test.trials), min(count, len(test.trials)), replace=False)

    def row(name: str, forecast: Callable[[Forecaster], Floats]) -> dict[str, object]:
        def error(trial: Trial) -> float:
            hub = Forecaster(trial.case.past, len(trial.case.actual), trial.forecaster.model)
            try:
                return trial.case.scaled_errors(forecast(hub).clip(0)).sum()
            except NotCovered:
                return trial.error(BASELINE)

        error(trials[0])  # imports and loading are not timed
        began, total = time.perf_counter(), sum(map(error, trials))
        seconds, baseline = time.perf_counter() - began, sum(trial.error(BASELINE) for trial in trials)
        return {
            "method": name,
            "error vs seasonal naive": total / baseline,
            "ms a forecast": 1000 * seconds / len(trials),
        }

    rows = [
        row("Wayvane", lambda hub: hub.blend(hub.weights(BLEND))),
        row("Prophet, with holidays", lambda hub: prophet(hub.unbroken, hub.horizon)),
        *(row(name, Method.named(method).fit(hubs, Options()).forecast) for name, method in PEERS.items()),
    ]
    print_table(f"{len(trials)} {test.frequency.name} forecasts", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--forecasts", type=int, default=100, help="how many of the backtest's forecasts to sample")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for group in History(pl.read_parquet(arguments.file)).by_frequency()[0].values():
        compare(group, arguments.forecasts)
