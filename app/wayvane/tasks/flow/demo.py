"""Simulated passengers of a few hubs, at three frequencies."""

import zlib
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl

from wayvane_models.calendars import holidays_in

WEEK = np.array([0.94, 0.88, 0.9, 0.95, 1.1, 1.16, 1.07])
HOURS = np.array([2, 0, 0, 0, 1, 14, 52, 95, 100, 78, 62, 58, 60, 59, 61, 68, 82, 97, 90, 66, 48, 37, 24, 9]) / 1262
BLOCK = 256
"""Noise is drawn for fixed blocks of days, so it does not depend on today."""
HUBS = (
    # name, calendars, step, days of history, passengers a day, the effect of a holiday
    ("Border Crossing", "HK CN", "1d", 1200, 120_000, 0.35),
    ("Ferry Terminal", "HK CN", "1d", 1200, 18_000, 0.5),
    ("Airport", "CN", "1d", 1200, 95_000, 0.12),
    ("Rail Station", "CN", "1d", 800, 160_000, 0.3),
    ("Metro Interchange", "CN", "1h", 120, 60_000, -0.3),
    ("Regional Airport", "AU", "1mo", 4000, 5_000, 0.2),
    ("Island Airport", "AU", "1mo", 4000, 1_200, 0.4),
)


def simulated_flow(today: date) -> pl.DataFrame:
    """Every step that ended before today. A past step keeps its count from one day to the next."""
    return pl.concat(simulated_hub(today, *hub) for hub in HUBS)


def with_gales(counts: pl.DataFrame, today: date) -> dict[str, pl.DataFrame]:
    """Gales keep passengers off the ferries, and are known a month ahead."""
    days = pl.datetime_range(today - timedelta(1200), today + timedelta(31), "1d", time_unit="us", eager=True)
    gale = pl.col("timestamp").dt.epoch("d").hash() % 12 == 0
    inputs = pl.DataFrame({"hub": "Ferry Terminal", "timestamp": days, "name": "gale"})
    stayed = pl.when(gale, hub="Ferry Terminal").then(0.6).otherwise(1)
    return {
        "flow": counts.with_columns((pl.col("passengers") * stayed).round()),
        "flow-inputs": inputs.with_columns(value=gale.cast(pl.Float64)),
    }


def simulated_hub(
    today: date, name: str, calendars: str, step: str, length: int, size: int, holiday: float
) -> pl.DataFrame:
    days = [today - timedelta(back) for back in range(length, 0, -1)]
    number = np.array([day.toordinal() for day in days])
    off = np.array([any(day in holidays_in(code, day.year) for code in calendars.split()) for day in days])
    seed = zlib.crc32(name.encode())
    noise = np.concatenate(
        [np.random.default_rng([seed, block]).normal(size=(BLOCK, 25)) for block in np.unique(number // BLOCK)]
    )
    noise = noise[number[0] % BLOCK :][:length]
    level = 0.08 * np.sin(2 * np.pi * number / 365.25 + seed % 6) + 0.1 * np.sin(number / 500 + seed % 5)
    effects = np.convolve(off, [0.35, 1, 0.2], "same").clip(max=1.2) * holiday
    counts = size * WEEK[(number - 1) % 7] * np.exp(level + effects + 0.035 * noise[:, 24])

    hourly = counts[:, None] * HOURS * np.exp(0.06 * noise[:, :24])
    times = pl.datetime_range(days[0], datetime.combine(days[-1], time(23)), "1h", time_unit="us", eager=True)
    steps = pl.DataFrame({"timestamp": times.dt.truncate(step), "passengers": hourly.ravel().round()})
    steps = steps.group_by("timestamp", maintain_order=True).sum()
    whole = (pl.col("timestamp") >= days[0]) & (pl.col("timestamp").dt.offset_by(step) <= today)
    return steps.filter(whole).select(pl.lit(name).alias("hub"), pl.all(), calendars=pl.lit(calendars))
