"""The four frequencies, and how to tell them from timestamps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wayvane_models.errors import InputError

Floats = NDArray[np.float64]
Steps = NDArray[np.int64]
Times = NDArray[np.datetime64]

HOUR, DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")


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

    @property
    def year(self) -> float:
        return 365.25 * 24 / self.hours

    @property
    def per_day(self) -> int:
        """The steps in a day, or 0 if a step is longer."""
        return int(24 // self.hours)


HOURLY = Frequency("hourly", 1, 168, horizon=48, longest_horizon=744, stride=173, memory=28_000, log_offset=0.2)
DAILY = Frequency("daily", 24, 7, horizon=28, longest_horizon=366, stride=15, memory=3_000, log_offset=0.4)
WEEKLY = Frequency("weekly", 168, 52, horizon=13, longest_horizon=156, stride=5, memory=800, log_offset=0.2)
MONTHLY = Frequency("monthly", 730.5, 12, horizon=12, longest_horizon=60, stride=3, memory=360, log_offset=0.15)
FREQUENCIES = {frequency.name: frequency for frequency in (HOURLY, DAILY, WEEKLY, MONTHLY)}


def frequency_of(times: Times) -> Frequency:
    """Judged by the lower quartile of the gaps, which neither missing steps nor a stray timestamp move."""
    if len(times) < 2:
        raise InputError("One observation does not show how often a hub is counted.")
    gaps = np.sort(np.diff(times[-500:]))
    hours = gaps[len(gaps) // 4] / HOUR
    if hours < 0.9:
        raise InputError(f"The observations are {hours * 60:.0f} minutes apart. Add them up by the hour.")
    for frequency, below in ((HOURLY, 22), (DAILY, 6 * 24), (WEEKLY, 27 * 24), (MONTHLY, 63 * 24)):
        if hours < below:
            return frequency
    raise InputError(
        f"The observations are {hours / 24:.0f} days apart. They must be hourly, daily, weekly or monthly."
    )
