"""The steps that a forecast is about, and the periods that they are added up in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.errors import InputError
from wayvane_models.flow.data.frequency import MAX_STEPS, Steps, Times
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.sums import Every, period_of


@dataclass(frozen=True)
class Window:
    starts: Times
    """Of the steps at which any hub is open."""
    labels: Times
    group: Steps
    """Each step's place among the labels."""
    is_whole: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, hubs: Mapping[str, Series], horizon: int | None, every: Every | None) -> Self:
        """With `every`, the default horizon runs on to the end of a period."""
        last = max(hubs.values(), key=lambda hub: hub.starts(hub.ahead(1))[0])
        frequency, steps = (
            last.frequency,
            last.ahead(1 + (MAX_STEPS if last.frequency.per_day else last.frequency.longest_horizon)),
        )
        starts, is_open = last.starts(steps), np.zeros(len(steps), bool)
        for name, hub in hubs.items():
            if hub.frequency != frequency:
                raise InputError(
                    f"{name} is {hub.frequency.name} and another hub {frequency.name}, so they have no sum."
                )
            own = _place(hub, starts[0]) + np.arange(len(steps))
            if hub.starts(own[:1])[0] != starts[0] or own[0] - len(hub) > frequency.longest_horizon:
                raise InputError(
                    f"The steps of {name} begin at other times than another hub's, or end long before them."
                )
            is_open |= hub.is_open(own)
        if horizon is not None and not 1 <= horizon <= frequency.longest_horizon:
            limits = f"1 or more, not {horizon}" if horizon < 1 else f"at most {frequency.longest_horizon} steps"
            raise InputError(f"The horizon of a {frequency.name} series is {limits}.")
        steps, starts, count = steps[is_open], starts[is_open], horizon or frequency.horizon
        if count >= len(steps):
            raise InputError(f"This hub is closed so often that a horizon of {len(steps) - 1} is the most.")
        if not every:
            return cls(starts[:count], last.times(steps[:count]), np.arange(count))
        periods = period_of(starts, every)
        count = horizon or min(
            int(periods.searchsorted(periods[count - 1], "right")), frequency.longest_horizon, len(steps) - 1
        )
        labels, group = np.unique(periods[:count], return_inverse=True)
        newest = period_of(last.starts(np.flatnonzero(~np.isnan(last.values))[-1:]), every)
        return cls(starts[:count], labels, group, (labels != newest) & (labels != periods[count]))

    def steps_of(self, hub: Series) -> Steps:
        return _place(hub, self.starts)


def _place(hub: Series, starts: Times | np.datetime64) -> Steps:
    return np.rint((starts - hub.starts(np.zeros(1, np.int64))[0]) / hub.frequency.step).astype(np.int64)
