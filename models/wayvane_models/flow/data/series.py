"""One hub's counts on a regular grid."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.flow.data.closures import closed_slots
from wayvane_models.flow.data.frequency import DAY, Floats, Frequency, Steps, Times, frequency_of
from wayvane_models.flow.data.inputs import Input
from wayvane_models.names import folded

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
    inputs: Mapping[str, Input] = field(default_factory=dict)
    network: Input | None = None
    """For short steps: how far all such hubs together were above their usual traffic, as a log ratio."""

    @classmethod
    def of(
        cls, times: Times, passengers: Floats, calendars: tuple[str, ...] = (), frequency: Frequency | None = None
    ) -> Self:
        """Put observations, in order of time, on the grid that runs through the newest."""
        frequency = frequency or frequency_of(times)
        times = times.astype("M8[us]")
        if frequency.months:
            months = times.astype("M8[M]")
            back = np.rint((months[-1] - months).astype(int) / frequency.months).astype(int)
            day_of_month = int(((times - months)[-12:] // DAY).max()) + 1
        else:
            back = np.rint((times[-1] - times) / frequency.step).astype(int)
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
    def first_slot(self) -> int:
        """The first step's place in its day."""
        return int((self.start - self.start.astype("M8[D]")) // self.frequency.step)

    @cached_property
    def closed(self) -> NDArray[np.bool_]:
        """For each step of a season from the first on, whether its slot of the day or week is closed by now."""
        return closed_slots(self.values, self.frequency)

    def is_open(self, steps: Steps) -> NDArray[np.bool_]:
        return ~self.closed[steps % len(self.closed)]

    def open_ahead(self, count: int) -> Steps:
        """The next steps that are not closed."""
        steps = self.ahead(len(self.closed) * -(-count // int((~self.closed).sum())))
        return steps[self.is_open(steps)][:count]

    def times(self, steps: Steps) -> Times:
        if not self.frequency.months:
            return self.start + steps * self.frequency.step
        months = self.start.astype("M8[M]") + steps * self.frequency.months
        return np.minimum(months + (self.day_of_month - 1) * DAY, months + 1 - DAY).astype("M8[us]")

    def starts(self, steps: Steps) -> Times:
        """When each step begins. Months that are dated by their last day began earlier."""
        if not (months := self.frequency.months):
            return self.times(steps)
        return (self.start.astype("M8[M]") + steps * months - (months - 1) * (self.day_of_month > 27)).astype("M8[us]")

    def first_days(self, steps: Steps) -> Times:
        return self.starts(steps).astype("M8[D]")

    def inputs_at(self, steps: Steps) -> Floats:
        """A column for each input, NaN where it is missing."""
        starts, ends = self.starts(steps), self.starts(steps + 1)
        return np.array([each.within(starts, ends) for each in self.inputs.values()]).reshape(-1, len(steps)).T

    def with_inputs(self, names: Collection[str] | None) -> Self:
        """Only those that are named, if any are."""
        if names is None or not self.inputs:
            return self
        return replace(self, inputs={name: each for name, each in self.inputs.items() if folded(name) in names})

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
