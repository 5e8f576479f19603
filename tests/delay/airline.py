"""A simulated airline, whose aircraft carry their delays from leg to leg."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from benchmarks.simulated_flights import BTS_HEADERS

ZONES = {"ORD": "America/Chicago", "JFK": "America/New_York", "DEN": "America/Denver", "ATL": "America/New_York"}
HUB, *SPOKES = ZONES
FIRST_DAY, DAYS, AIRCRAFT, LEGS = date(2024, 5, 1), 32, 30, 4
LAST_DAY = FIRST_DAY + timedelta(DAYS - 1)
BLOCK, TURN = 130, 45
KEY = ["flight_date", "carrier", "flight_number", "origin", "destination"]
SCHEDULE = [*KEY, "sched_dep", "sched_arr"]
MINUTE = timedelta(minutes=1)


def simulated_flights():
    """The columns of an import, and `due`. A flight number goes out from the hub and back, so it has two legs."""
    random, rows = np.random.default_rng(0), []
    for day in (FIRST_DAY + timedelta(n) for n in range(DAYS)):
        for aircraft in range(AIRCRAFT):
            due, carried = datetime(day.year, day.month, day.day, 11, tzinfo=UTC) + 6 * aircraft * MINUTE, 0
            for leg in range(LEGS):
                ends = (HUB, SPOKES[(aircraft + leg // 2) % len(SPOKES)])[:: -1 if leg % 2 else 1]
                trouble = random.exponential(70) * (random.random() < (0.25 if aircraft % 2 else 0.08))
                dep_delay = round(max(carried - 15, random.normal(-2, 3) + trouble))
                arr_delay = dep_delay + round(random.normal(-4, 8))
                cancelled, diverted = (fate := random.random()) < 0.02, fate > 0.995
                rows.append(
                    {
                        "flight_date": day,
                        "carrier": "ZB" if aircraft % 2 else "ZA",
                        "flight_number": str(100 + 10 * aircraft + leg // 2),
                        "origin": ends[0],
                        "destination": ends[1],
                        "sched_dep": f"{due.astimezone(ZoneInfo(ZONES[ends[0]])):%H:%M}",
                        "sched_arr": f"{(due + BLOCK * MINUTE).astimezone(ZoneInfo(ZONES[ends[1]])):%H:%M}",
                        "tail_number": None if cancelled else f"N{aircraft}",
                        "dep_delay": None if cancelled else dep_delay,
                        "arr_delay": None if cancelled or diverted else arr_delay,
                        "cancelled": bool(cancelled),
                        "diverted": bool(diverted),
                        "due": due,
                    }
                )
                due, carried = due + (BLOCK + TURN) * MINUTE, 0 if cancelled else arr_delay
    return pl.DataFrame(rows, infer_schema_length=None)


def simulated_weather():
    hours = pl.datetime_range(FIRST_DAY, LAST_DAY + timedelta(2), "1h", time_zone="UTC", eager=True).alias("time")
    reports = hours.to_frame().join(pl.DataFrame({"airport": list(ZONES)}), how="cross")
    wind, rain = np.random.default_rng(1).exponential(1, (2, len(reports))).round(1)
    return reports.with_columns(wind_kt=8 * wind, precip_mm=rain)


FLIGHTS, WEATHER = simulated_flights(), simulated_weather()
WEEK = FLIGHTS.filter(pl.col("flight_date") < FIRST_DAY + timedelta(8))


def as_bts(flights):
    return flights.with_columns(pl.col("sched_dep", "sched_arr").str.replace(":", "")).drop("due").rename(BTS_HEADERS)


def filed(folder, *frames):
    """Each frame as a list of one Parquet file."""
    for number, frame in enumerate(frames):
        frame.write_parquet(folder / f"{number}.parquet")
    return [[folder / f"{number}.parquet"] for number in range(len(frames))]


def known_at(flights, moment):
    """The flights as a feed would have reported them by then."""
    due = pl.col("due")
    left = due + pl.duration(minutes=pl.col("dep_delay"))
    return flights.with_columns(
        pl.when(due - 180 * MINUTE <= moment).then("tail_number"),
        pl.when(left <= moment).then("dep_delay"),
        pl.when(due <= moment).then("cancelled"),
        pl.when(due + pl.duration(minutes=BLOCK + pl.col("arr_delay")) <= moment).then("arr_delay"),
        pl.when(left + BLOCK * MINUTE <= moment).then("diverted"),
    )


def noon(day):
    """At the hub."""
    return datetime(day.year, day.month, day.day, 17, tzinfo=UTC)
