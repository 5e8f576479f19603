"""Whether news of flights was still coming in at a moment."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.delay.data.table import Timelines
from wayvane_models.delay.data.timeline import Timeline, place
from wayvane_models.delay.data.units import DAY, NEVER
from wayvane_models.runtime.compiled import compilable

OVERDUE_MINUTES = 30
STOPPED_AFTER = 12
"""The feed has stopped once this many flights are overdue, and no later one has left either."""
BEHIND_AFTER = 60
"""So many flights due with no news mean that an import is on its way, however short the silence."""


class Feed(NamedTuple):
    expected: Timeline
    departures: Timeline
    frontier: NDArray[np.int32]
    """After each number of departures, the latest that any of them was due."""

    @classmethod
    def of(cls, timelines: Timelines) -> Self:
        frontier = np.maximum.accumulate(np.append(np.int32(-NEVER), timelines.departures.rows))
        return cls(timelines.expected, timelines.departures, frontier)


@compilable
def check(feed: Feed, moment: int) -> tuple[int, bool, bool]:
    """The moment up to which the news is complete, whether the feed has stopped, and whether it has any news."""
    frontier = feed.frontier[place(feed.departures, 0, moment)]
    reported = _due_by(feed, max(frontier, moment - 2 * DAY))
    stopped = _due_by(feed, moment - OVERDUE_MINUTES) - reported >= STOPPED_AFTER
    live = not stopped and frontier > moment - DAY
    return frontier if live and _due_by(feed, moment) - reported >= BEHIND_AFTER else moment, stopped, live


@compilable
def _due_by(feed: Feed, moment: int) -> int:
    return place(feed.expected, 0, moment)
