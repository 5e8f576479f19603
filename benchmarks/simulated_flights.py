"""Simulated flights in any number, as dense as those of the United States: about 18,000 a day.

Aircraft fly rotations out of hubs and carry their delays from leg to leg. Airports have bad days, and the timetable
changes twice a year. They serve to measure time and memory, and say nothing about accuracy.
"""

from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import airportsdata
import numpy as np
import polars as pl

AIRCRAFT, LEGS, AIRPORTS, HUBS, CARRIERS = 3000, 6, 300, 25, 12
FLIGHTS_A_DAY = AIRCRAFT * LEGS
SEASON_DAYS = 182
QUICKEST_TURN = 30
CLOCKS = {"America/New_York": 0, "America/Chicago": -60, "America/Denver": -120, "America/Los_Angeles": -180}
BTS_HEADERS = {
    "flight_date": "FlightDate",
    "carrier": "Reporting_Airline",
    "flight_number": "Flight_Number_Reporting_Airline",
    "tail_number": "Tail_Number",
    "origin": "Origin",
    "destination": "Dest",
    "sched_dep": "CRSDepTime",
    "sched_arr": "CRSArrTime",
    "dep_delay": "DepDelay",
    "arr_delay": "ArrDelay",
    "cancelled": "Cancelled",
}


class Season:
    """One timetable. Its arrays have a row for each leg and a column for each aircraft, in New York's minutes."""

    def __init__(self, number: int) -> None:
        random, aircraft = np.random.default_rng(number), np.arange(AIRCRAFT)
        known = [each for each in airportsdata.load("IATA").values() if each["tz"] in CLOCKS]
        airports = pl.DataFrame(known[:: len(known) // AIRPORTS][:AIRPORTS])
        stops = np.tile(aircraft % HUBS, (LEGS + 1, 1))
        stops[1::2] = random.integers(HUBS, AIRPORTS, (LEGS // 2, AIRCRAFT))
        self.origin, self.destination = stops[:-1], stops[1:]
        places = airports.select("lat", "lon").to_numpy()
        self.block = (45 + 2.2 * np.linalg.norm(places[self.origin] - places[self.destination], axis=2)).astype(int)
        self.turn = random.integers(35, 70, self.block.shape)
        self.due = random.integers(360, 480, AIRCRAFT) + (self.block + self.turn).cumsum(0) - self.block - self.turn
        clock = airports["tz"].replace_strict(CLOCKS).to_numpy()
        leaves, arrives = self.due + clock[self.origin], self.due + self.block + clock[self.destination]
        self.rows = pl.DataFrame(
            {
                "days_later": leaves.ravel() // 1440,
                "carrier": [f"Z{chr(65 + each % CARRIERS)}" for each in aircraft] * LEGS,
                "flight_number": (aircraft // CARRIERS * LEGS + np.arange(1, LEGS + 1)[:, None]).ravel(),
                "tail_number": [f"N{each}" for each in aircraft] * LEGS,
                "origin": airports["iata"][self.origin.ravel()],
                "destination": airports["iata"][self.destination.ravel()],
                "sched_dep": _hhmm(leaves),
                "sched_arr": _hhmm(arrives),
            }
        )

    def flown(self, day: date) -> pl.DataFrame:
        random = np.random.default_rng(day.toordinal())
        storm = random.exponential(25, AIRPORTS) * (random.random(AIRPORTS) < 0.12)
        dep_delay, arr_delay, carried = np.empty(self.due.shape), np.empty(self.due.shape), np.full(AIRCRAFT, -np.inf)
        cancelled = random.random(self.due.shape) < 0.008 + storm[self.origin] / 800
        for leg in range(LEGS):
            trouble = random.exponential(45, AIRCRAFT) * (random.random(AIRCRAFT) < 0.06 + self.origin[leg] % 5 / 50)
            own = random.normal(-3, 4, AIRCRAFT) + trouble + random.exponential(storm[self.origin[leg]])
            dep_delay[leg] = np.maximum(own, carried).round()
            arr_delay[leg] = (
                dep_delay[leg] + (random.normal(-5, 9, AIRCRAFT) + storm[self.destination[leg]] / 3).round()
            )
            carried = np.where(cancelled[leg], -np.inf, arr_delay[leg] - self.turn[leg] + QUICKEST_TURN)
        dep_delay[cancelled] = arr_delay[cancelled] = np.nan
        return self.rows.with_columns(
            flight_date=pl.lit(day) + pl.duration(days="days_later"),
            dep_delay=pl.Series(dep_delay.ravel(), nan_to_null=True),
            arr_delay=pl.Series(arr_delay.ravel(), nan_to_null=True),
            cancelled=cancelled.ravel().astype(int),
        ).select(*BTS_HEADERS)


def months(flights: int, last: date) -> Iterator[tuple[str, pl.DataFrame]]:
    """At least so many flights up to a day, a named month at a time."""
    days = pl.date_range(last - timedelta(-(-flights // FLIGHTS_A_DAY) - 1), last, eager=True).alias("day")
    season, number = None, None
    for (month,), its in days.to_frame().group_by(
        pl.col("day").dt.strftime("%Y-%m").alias("month"), maintain_order=True
    ):
        flown = []
        for day in its["day"]:
            if number != day.toordinal() // SEASON_DAYS:
                season = Season(number := day.toordinal() // SEASON_DAYS)
            flown.append(season.flown(day))
        yield month, pl.concat(flown)


def write_bts_files(folder: Path, flights: int) -> Path:
    """Monthly CSV files under BTS's headers. They are kept for the next run."""
    if not (folder / ".complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for month, rows in months(flights, date(2025, 12, 31)):
            rows.rename(BTS_HEADERS).write_csv(folder / f"simulated-{month}.csv")
        (folder / ".complete").touch()
    return folder


def _hhmm(minutes: np.ndarray) -> pl.Series:
    return pl.Series(minutes.ravel() % 1440 // 60 * 100 + minutes.ravel() % 60).cast(pl.String).str.zfill(4)
