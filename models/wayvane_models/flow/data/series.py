"""One hub's counts on a regular grid."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wayvane_models.flow.data.frequency import DAY, HOUR, MONTHLY, Floats, Frequency, Steps, Times, frequency_of

NEGLIGIBLE = 1e-9
"""A smaller count is zero: ratios to it would overflow."""


@dataclass(frozen=True, eq=False)
class Series:
    frequency: Frequency
    start: np.datetime64
    values: Floats
    """NaN where a step is unknown. Step `len(values)` is the first to be forecast."""
    calendars: tuple[str, ...] = ()
    day_of_month: int = 1
    """On which day monthly steps are dated; 31 is the last of any month."""

    @classmethod
    def of(
        cls, times: Times, passengers: Floats, calendars: tuple[str, ...] = (), frequency: Frequency | None = None
    ) -> Self:
        """Put observations, in order of time, on the grid that runs through the newest."""
        frequency = frequency or frequency_of(times)
        times = times.astype("M8[us]")
        if frequency is MONTHLY:
            months = times.astype("M8[M]")
            back = (months[-1] - months).astype(int)
            day_of_month = int(((times - months)[-12:] // DAY).max()) + 1
        else:
            back = np.rint((times[-1] - times) / HOUR / frequency.hours).astype(int)
            day_of_month = 1
        kept = back < frequency.memory
        length = back[kept][0] + 1
        values = np.full(length, np.nan)
        values[length - 1 - back[kept]] = np.where(passengers < NEGLIGIBLE, 0, passengers)[kept]
        newest = cls(frequency, times[-1], values, calendars, day_of_month)
        return replace(newest, start=newest.times(np.array([1 - length]))[0])

    def __len__(self) -> int:
        return len(self.values)

    @property
    def first_hour(self) -> int:
        return int((self.start - self.start.astype("M8[D]")) // HOUR)

    def times(self, steps: Steps) -> Times:
        if self.frequency is not MONTHLY:
            return self.start + steps * int(self.frequency.hours) * HOUR
        last_days = self.first_days(steps + 1) - DAY
        return np.minimum(self.first_days(steps) + (self.day_of_month - 1) * DAY, last_days).astype("M8[us]")

    def first_days(self, steps: Steps) -> Times:
        """The day on which each step begins."""
        begins = self.start.astype("M8[M]") + steps if self.frequency is MONTHLY else self.times(steps)
        return begins.astype("M8[D]")

    def ahead(self, horizon: int) -> Steps:
        return np.arange(len(self), len(self) + horizon)

    def steps_before(self, moment: np.datetime64) -> int:
        return int(np.searchsorted(self.times(np.arange(len(self))), moment))

    def head(self, length: int) -> Self:
        return replace(self, values=self.values[:length])

    def tail(self, length: int) -> Self:
        """The newest steps, beginning with a known one."""
        first = max(len(self) - length, 0)
        first += int(np.argmax(~np.isnan(self.values[first:])))
        return replace(self, start=self.times(np.array([first]))[0], values=self.values[first:])

    def longest_cycle(self) -> int:
        """That the series has completed: its season, a day, or one step."""
        return max(cycle for cycle in (self.frequency.season, self.frequency.per_day, 1) if cycle <= len(self))

    def known(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    def filled(self) -> Floats:
        """The values, for methods that allow no gaps: each takes the season before, or else its neighbours."""
        values, season = self.values.copy(), self.frequency.season
        for step in np.flatnonzero(np.isnan(values[season:])):
            values[step + season] = values[step]
        known = np.flatnonzero(~np.isnan(values))
        return np.interp(np.arange(len(values)), known, values[known])

    def log_offset(self) -> float:
        """What is added to counts before taking logarithms. It is positive even for a closed hub."""
        recent = self.known()[-max(self.frequency.season, 28) :]
        return self.frequency.log_offset * float(recent.mean() or self.known().mean()) or NEGLIGIBLE
