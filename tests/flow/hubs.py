"""Simulated hubs, whose truth is known."""

from datetime import datetime

import numpy as np
import polars as pl

from wayvane_models.calendars import holidays_in
from wayvane_models.flow import History, Model, predict

WEEK = np.array([0.9, 0.85, 0.85, 0.9, 1.1, 1.25, 1.15])
DAY = np.array([0, 0, 0, 0, 0, 2, 6, 10, 9, 6, 5, 5, 5, 5, 5, 6, 8, 10, 8, 5, 4, 3, 2, 1]) / 5


def rows(counts, step="1d", start=datetime(2022, 1, 3), hub="Hub", calendars=None):
    times = pl.select(pl.lit(start).dt.offset_by(pl.format("{}" + step[1:], pl.int_range(len(counts))))).to_series()
    frame = pl.DataFrame({"hub": hub, "timestamp": times, "passengers": np.asarray(counts, float)})
    return frame.with_columns(calendars=pl.lit(calendars, pl.String))


def noise(length, size=0.03, seed=0):
    return np.exp(np.random.default_rng(seed).normal(0, size, length))


def daily(length, seed=0):
    return 1000 * np.resize(WEEK, length) * noise(length, seed=seed)


def hourly(length, seed=0):
    return 100 * np.resize(np.outer(WEEK, DAY), length) * noise(length, 0.08, seed)


def monthly(length, swing=0.2, seed=0):
    return 5000 * np.exp(swing * np.sin(np.arange(length) * np.pi / 6)) * noise(length, 0.02, seed)


def with_spring_festival(length, **where):
    """A daily hub in China whose traffic doubles at the Spring Festival."""
    frame = rows(daily(length), calendars="CN", **where)
    feast = ["Spring Festival" in holidays_in("CN", day.year).get(day, "") for day in frame["timestamp"].dt.date()]
    return frame.with_columns(pl.col("passengers") * pl.Series(np.where(feast, 2, 1)))


def series(frame):
    return History(frame).series(frame["hub"][0])


def forecast(series, horizon=None, model=None, method=None):
    return predict(model or Model(), series, horizon, method)


def predicted(counts, horizon, step="1d", **options):
    return forecast(series(rows(counts, step)), horizon, **options).distribution.passengers


def points(frame):
    return [{"timestamp": time.isoformat(), "passengers": n} for time, n in frame["timestamp", "passengers"].rows()]
