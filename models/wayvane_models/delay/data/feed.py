"""Whether news of flights was still coming in at a moment."""

from typing import NamedTuple, Self

import numpy as np

from wayvane_models.delay.data.flights import Flights
from wayvane_models.delay.data.timeline import count_up_to
from wayvane_models.delay.data.units import DAY, NEVER, Ints
from wayvane_models.runtime.compiled import compilable

OVERDUE_MINUTES = 30
STOPPED_AFTER = 12
"""The feed has stopped once this many flights are overdue, and no later one has left either."""
BEHIND_AFTER = 60
"""So many flights due with no news mean that an import is on its way, however short the silence."""


class Feed(NamedTuple):
    expected: Ints
    departures: Ints
    frontier: Ints
    """After each number of departures, the latest that any of them was due."""

    @classmethod
    def of(cls, flights: Flights) -> Self:
        order = np.argsort(flights.left)
        frontier = np.maximum.accumulate(np.append(-NEVER, flights.due[order]))
        return cls(flights.due[~flights.cancelled], flights.left[order], frontier)


@compilable
def check(feed: Feed, moment: int) -> tuple[int, bool, bool]:
    """The moment up to which the news is complete, whether the feed has stopped, and whether it has any news."""
    frontier = feed.frontier[count_up_to(feed.departures, 0, len(feed.departures), moment)]
    reported = _due_by(feed, max(frontier, moment - 2 * DAY))
    stopped = _due_by(feed, moment - OVERDUE_MINUTES) - reported >= STOPPED_AFTER
    live = not stopped and frontier > moment - DAY
    return frontier if live and _due_by(feed, moment) - reported >= BEHIND_AFTER else moment, stopped, live


@compilable
def _due_by(feed: Feed, moment: int) -> int:
    return count_up_to(feed.expected, 0, len(feed.expected), moment)
