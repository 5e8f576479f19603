"""Whether news of flights was still coming in at a moment."""

import numpy as np

from wayvane_models.delay.flights import Flights
from wayvane_models.delay.units import DAY, NEVER, Ints, Mask

PATIENCE = 30
STOPPED_AFTER = 12
"""The feed has stopped once this many flights are `PATIENCE` minutes overdue, and no later one has left either."""
BEHIND_AFTER = 60
"""So many flights due with no news mean that an import is on its way, however short the silence."""


class Feed:
    def __init__(self, flights: Flights) -> None:
        self.expected = flights.due[~flights.cancelled]
        order = np.argsort(flights.left)
        self.departures = flights.left[order]
        self.frontier = np.maximum.accumulate(np.append(-NEVER, flights.due[order]))

    def check(self, moment: Ints) -> tuple[Ints, Mask, Mask]:
        """The moment up to which the news is complete, whether the feed has stopped, and whether it has any news."""
        frontier = self.frontier[self.departures.searchsorted(moment, "right")]
        reported, overdue, due = self.expected.searchsorted(
            [np.maximum(frontier, moment - 2 * DAY), moment - PATIENCE, moment], "right"
        )
        stopped = overdue - reported >= STOPPED_AFTER
        live = ~stopped & (frontier > moment - DAY)
        return np.where(live & (due - reported >= BEHIND_AFTER), frontier, moment), stopped, live
