"""Steps from five minutes to a year, and how to tell them from timestamps."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from wayvane_models.errors import InputError

Floats = NDArray[np.float64]
Steps = NDArray[np.int64]
Times = NDArray[np.datetime64]

MINUTE, HOUR, DAY = np.timedelta64(1, "m"), np.timedelta64(1, "h"), np.timedelta64(1, "D")
MONTH_HOURS, YEAR_HOURS = 730.5, 8766
SHORTEST = 5
USUAL_MINUTES = np.array([5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440, 7 * 1440])


@dataclass(frozen=True)
class Frequency:
    """Every length is in steps."""

    name: str
    hours: float
    """The length of one step."""
    season: int
    horizon: int
    """The default horizon, which is also the backtest's."""
    longest_horizon: int
    stride: int
    """The distance between the backtest's origins."""
    memory: int
    """The most history that is ever read."""
    log_offset: float
    """The share of a hub's mean that is added before taking logarithms, so that quiet steps do not dominate."""
    months: int = 0
    """Of a step that is whole months long."""

    @property
    def year(self) -> float:
        return YEAR_HOURS / self.hours

    @cached_property
    def per_day(self) -> int:
        """The steps in a day, or 0 if they do not fill one evenly."""
        return 0 if 1440 % round(60 * self.hours) else 1440 // round(60 * self.hours)

    @property
    def is_short(self) -> bool:
        return self.per_day > 24

    @property
    def step(self) -> np.timedelta64:
        return round(60 * self.hours) * MINUTE

    @property
    def like(self) -> "Frequency":
        """Of the four usual frequencies, the one whose constants serve this one too."""
        return MONTHLY if self.months else HOURLY if self.hours < 24 else DAILY if self.hours < 168 else WEEKLY

    def steps_for(self, steps_of_like: float) -> int:
        return max(round(steps_of_like * self.like.hours / self.hours), 1)


HOURLY = Frequency("hourly", 1, 168, horizon=48, longest_horizon=744, stride=173, memory=28_000, log_offset=0.2)
DAILY = Frequency("daily", 24, 7, horizon=28, longest_horizon=366, stride=15, memory=3_000, log_offset=0.4)
WEEKLY = Frequency("weekly", 168, 52, horizon=13, longest_horizon=156, stride=5, memory=800, log_offset=0.2)
MONTHLY = Frequency("monthly", MONTH_HOURS, 12, 12, 60, stride=3, memory=360, log_offset=0.15, months=1)
FREQUENCIES = {frequency.name: frequency for frequency in (HOURLY, DAILY, WEEKLY, MONTHLY)}
MAX_STEPS = 2100
"""That one forecast spans, with the closed ones: a week of the shortest."""


def frequency_of(times: Times) -> Frequency:
    """Neither missing steps, closed hours nor a few stray or inexact timestamps change it."""
    if len(times) < 2:
        raise InputError("One observation does not show how often a hub is counted.")
    gaps = np.sort(np.rint(np.diff(times[-500:]) / MINUTE).astype(np.int64))
    usual = int(gaps[len(gaps) // 4])
    if usual < 0.9 * SHORTEST:
        raise InputError(f"The observations are {usual} minutes apart. Add them up by {SHORTEST} minutes or more.")
    if usual > 370 * 1440:
        raise InputError(f"The observations are {usual // 1440} days apart. A step is at most a year.")
    in_weeks = (gaps % (7 * 1440) == 0).mean() > 0.9 and usual < 300 * 1440
    if usual >= 27 * 1440 and not in_weeks and (abs(gaps / 60 / MONTH_HOURS % 1 - 0.5) > 0.35).mean() > 0.8:
        return _of_months(round(usual / 60 / MONTH_HOURS))
    nearest = int(USUAL_MINUTES[np.abs(np.log(USUAL_MINUTES / usual)).argmin()])
    lengths, counts = np.unique(gaps, return_counts=True)
    exact = math.gcd(*lengths[counts >= min(max(len(gaps) / 20, 2), counts.max())].tolist())
    is_regular = exact >= max(SHORTEST, usual / 12) and (gaps % exact == 0).mean() >= 0.8
    is_rough = (np.abs(gaps / nearest - 1) < 0.15).mean() > 0.6 and (gaps == usual).mean() < 0.9
    return _of_minutes(exact if is_regular and not is_rough else nearest)


@cache
def _of_months(months: int) -> Frequency:
    name = {1: "monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"}.get(months, f"{months}-month")
    season = 12 // months if 12 % months == 0 else 1
    return FREQUENCIES.get(name) or _scaled(
        replace(MONTHLY, name=name, hours=months * MONTH_HOURS, months=months), season
    )


@cache
def _of_minutes(minutes: int) -> Frequency:
    if found := {60: HOURLY, 1440: DAILY, 7 * 1440: WEEKLY}.get(minutes):
        return found
    unit, name = next(each for each in ((1440, "day"), (60, "hour"), (1, "minute")) if minutes % each[0] == 0)
    frequency, week = replace(HOURLY, name=f"{minutes // unit}-{name}", hours=minutes / 60), 7 * 1440 // minutes
    if frequency.is_short:  # such counts are for running a station, and its next hour
        return replace(
            frequency,
            season=week,
            horizon=max(60 // minutes, 2),
            longest_horizon=week,
            stride=week // 17 + 1,
            memory=16 * week,
            log_offset=0.05,
        )
    return _scaled(frequency, week if frequency.per_day else 1 if week else round(frequency.year))


def _scaled(frequency: Frequency, season: int) -> Frequency:
    """With lengths that take as long as those of the frequency that it is like."""
    like, steps = frequency.like, frequency.steps_for
    horizon, longest = max(steps(like.horizon), 3), min(max(steps(like.longest_horizon), 20), like.longest_horizon)
    lengths = horizon, longest, steps(like.stride), max(steps(like.memory), 100)
    return Frequency(frequency.name, frequency.hours, season, *lengths, like.log_offset, frequency.months)
