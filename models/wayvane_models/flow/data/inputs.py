"""What is known in advance, such as the weather or a strike, laid over a hub's steps."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wayvane_models.errors import InputError
from wayvane_models.flow.data.arrays import ratio
from wayvane_models.flow.data.frequency import DAY, HOUR, Floats, Times, frequency_of

MIN_COVER = 0.3
"""An input that covers less of its time lists events, and is 0 between them."""


@dataclass(frozen=True, eq=False)
class Input:
    times: Times
    """In order."""
    ends: Times
    values: Floats
    elsewhere: float = np.nan

    @classmethod
    def of(cls, times: Times, values: Floats) -> Self:
        """Each value holds for the input's own step. A list of events has a day's, or else an hour's."""
        by_day, is_marks = (times == times.astype("M8[D]")).all(), values[0] != 0 and (values == values[0]).all()
        with suppress(InputError):
            frequency = frequency_of(times)
            covered = len(times) * frequency.step / (times[-1] - times[0] + frequency.step)
            if not is_marks and covered >= MIN_COVER and (frequency.hours <= 24 or (len(times) > 5 and covered > 0.9)):
                months = (times.astype("M8[M]") + frequency.months).astype("M8[us]")
                return cls(times, months if frequency.months else times + frequency.step, values)
        return cls(times, times + (DAY if by_day else HOUR), values, 0)

    def within(self, starts: Times, ends: Times) -> Floats:
        """For each step, the mean of the values that hold in it; of events, the sum."""
        first, last = self.ends.searchsorted(starts, "right"), self.times.searchsorted(ends)
        sums, counts = (np.concatenate([[0], np.nancumsum(each)]) for each in (self.values, ~np.isnan(self.values)))
        total, count = sums[last] - sums[first], counts[last] - counts[first]
        return np.where(last > first, ratio(total, count.clip(max=1 if self.elsewhere == 0 else None)), self.elsewhere)

    def overridden(self, starts: Times, ends: Times, values: Floats) -> "Input":
        """With these values for these steps. NaN is missing."""
        before, after = self.times < starts[0], self.times >= ends[-1]
        old = self.times, np.where(before, np.minimum(self.ends, starts[0]), self.ends), self.values
        parts: list[Any] = [
            np.concatenate([was[before], new, was[after]]) for was, new in zip(old, (starts, ends, values), strict=True)
        ]
        return Input(parts[0], parts[1], parts[2], self.elsewhere)
