"""Whether a feed is still coming in. A few stray rows do not speak for a feed that has died."""

import time
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import polars as pl

from wayvane.serving.window import Window
from wayvane.store.observations import Observations
from wayvane.store.tables import SHAPES

MISSED_STEPS = 3
ROWS_READ, DAYS_READ = 50_000, 100
"""The feed is judged by its newest rows, on its newest days with rows."""
HALF_LIFE = 14
"""Of a row's weight, in days with rows. A route that is given up stops counting after about so many."""
REGULAR_DAYS = 3
"""Routes, airports, hubs or cities with rows on fewer days have no step of their own, and are judged together."""
TIME_SHARE, QUICK_SECONDS = 0.02, 0.02
"""Measuring takes at most this share of the time, unless it is this quick."""
TRICKLE = 0.1
"""A day with a smaller share of the usual rows does not count."""


class Freshness(NamedTuple):
    newest: date
    due: date
    """After this day, most of the feed is overdue."""


class FeedWatch:
    """One task's freshness. It takes a query, so under a busy feed it is brought up to date only now and then."""

    def __init__(self) -> None:
        self.freshness: Freshness | None = None
        self._measured: object = None
        self.is_quick, self._not_before = True, 0.0

    def follow(self, window: Window, today: date) -> None:
        if (state := (window.changed_at, today)) != self._measured and time.monotonic() >= self._not_before:
            began = time.monotonic()
            self.freshness, self._measured = freshness_of(window.store, window.task.kinds, today), state
            took = time.monotonic() - began
            self.is_quick = took <= QUICK_SECONDS
            self._not_before = 0 if self.is_quick else began + took / TIME_SHARE


def freshness_of(store: Observations, kinds: Sequence[str], today: date) -> Freshness | None:
    last = today + timedelta(1)  # it is tomorrow in other time zones
    found = [each for kind in kinds if SHAPES[kind].news and (each := _of_kind(store, kind, last))]
    return Freshness(*map(max, zip(*found, strict=True))) if found else None


def _of_kind(store: Observations, kind: str, last: date) -> Freshness | None:
    day, rows, name = pl.col("day"), pl.col("rows"), pl.struct(SHAPES[kind].group).hash()
    news = store.news(kind, last, ROWS_READ).with_columns(age=day.rank("dense", descending=True))
    if news.is_empty():
        return None
    groups = (
        news.filter(pl.col("age") <= DAYS_READ)
        .group_by(day, "age", name=pl.when(pl.len().over(name) >= REGULAR_DAYS).then(name))
        .agg(rows.sum())
        .filter(rows >= TRICKLE * rows.quantile(0.5, "higher").over("name"))
        .sort("day")
        .group_by("name")
        .agg(
            last=day.last(),
            step=pl.when(pl.len() >= REGULAR_DAYS).then(day.tail(10).diff().dt.total_days().quantile(0.5, "higher")),
            weight=(rows * 0.5 ** (pl.col("age") / HALF_LIFE)).sum(),
        )
    )
    irregular = groups.filter(pl.col("step").is_null())["last"].sort()
    usual_step = _usual_step(store.days_with_news(kind, irregular[-1], 10)) if len(irregular) else 1
    due = pl.col("last") + pl.duration(days=MISSED_STEPS * pl.col("step").fill_null(usual_step))
    by_due = groups.select("weight", due=due).sort("due")
    most = by_due.filter(pl.col("weight").cum_sum() > pl.col("weight").sum() / 2)
    return Freshness(news.select(day.max()).item(), most["due"][0])


def _usual_step(newest_first: list[date]) -> int:
    return median_low([(later - earlier).days for later, earlier in pairwise(newest_first)] or [1])
