"""How the airports at both ends, the carrier and the whole network have been running, and how busy they are."""

import numpy as np

from wayvane_models.delay.flights import Flights
from wayvane_models.delay.timeline import Queue, Tally, labelled, paired
from wayvane_models.delay.units import DAY, HOUR, NEVER, Columns, Ints

SPANS = np.array([0, HOUR, 3 * HOUR, DAY])
GRACE, GIVEN_UP = 10, 4 * HOUR
"""A flight counts as overdue between these times after its scheduled departure, unless it has left."""
RUSH = np.array([[-45], [15]])
"""The stretch around a departure or an arrival in which other flights are in its way."""

GROUPS = ("origin.all", "destination.inbound", "carrier.all", "network.all", "carrier.here", "destination.outbound")
NAMES = [
    *(f"{group}_dep_delay_{span}" for group in GROUPS for span in ("1h", "3h", "1d")),
    *(f"{group}_{what}_{span}" for what in ("arr_delay", "cancelled") for group in GROUPS[:3] for span in ("3h", "1d")),
    *(f"{group}_{what}" for what in ("overdue", "waiting") for group in GROUPS),
    *(f"timetable.{what}_size" for what in ("origin", "destination", "carrier")),
    *(f"timetable.{end}_rush{what}" for what in ("", "_share") for end in ("origin", "destination")),
]


def _groups(flights: Flights) -> Ints:
    """In the order of `GROUPS`. The last is only ever asked for: it is the first, seen from the other end."""
    origin, carrier = flights.origin, flights.carrier
    inbound = paired(flights.destination, 1)
    return np.array([origin, inbound, paired(carrier, 2), origin * 0, paired(origin, carrier), flights.destination])


class Traffic:
    """Delays are clipped, so that one flight stuck overnight does not speak for its airport."""

    def __init__(self, flights: Flights) -> None:
        groups, due, left = _groups(flights)[:5], flights.due, flights.left
        gone = left < NEVER
        there = gone & (flights.landed < NEVER)
        self.departures = Tally(groups[:, gone], left[gone], [1, flights.dep_delay[gone].clip(-10, 120)])
        known = np.maximum(left, flights.landed)[there]
        self.arrivals = Tally(groups[:3, there], known, [1, flights.arr_delay[there].clip(-30, 120)])
        self.cancellations = Tally(groups[:3, flights.cancelled], due[flights.cancelled], [1])
        self.overdue = Queue(groups, due + GRACE, np.where(flights.cancelled, due, np.minimum(left, due + GIVEN_UP)))
        self.planned = Tally(groups[:2].reshape(1, -1), np.append(due, due + flights.block), [1])

    def describe(self, flights: Flights, moment: Ints) -> Columns:
        groups = _groups(flights)
        departed, dep_delay = self.departures.recent(groups, moment, SPANS)
        arrived, arr_delay = self.arrivals.recent(groups[:3], moment, SPANS[[0, 2, 3]])
        (cancelled,) = self.cancellations.recent(groups[:3], moment, SPANS[[0, 2, 3]])
        overdue = self.overdue.at(groups, moment)
        rush, whole_day = self._rush(flights, groups[:2], moment)
        return labelled(
            NAMES,
            dep_delay / (departed + 3),
            arr_delay / (arrived + 3),
            cancelled / (cancelled + departed[:3, 1:] + 10),
            overdue / (departed[:, 1] + overdue[0] + 5),
            np.log1p(departed[[0, 1, 4], 2]),
            rush,
            rush / (whole_day + 20),
        )

    def at_pushback(self, flights: Flights, moment: Ints) -> Columns:
        """The flights that left just before, with which these share the runway or the approach."""
        spans, groups = np.array([0, 20, 45, DAY]), _groups(flights)[:2]
        (here, there), _ = self.departures.recent(groups, np.minimum(flights.left, moment), spans)
        names = ["origin.queue", "origin.queue_share_20m", "origin.queue_share_45m", "destination.queue"]
        return labelled(names, here[0], here[:2] / (here[2] + 20), there[1])

    def of_legs(self, legs: Flights, moment: Ints) -> Columns:
        """The mean delay of the last hours' departures from these legs' origins, and to their destinations."""
        count, delay = self.departures.recent(_groups(legs)[:2], moment, SPANS[::2])
        return labelled(["aircraft.origin_delay", "aircraft.inbound_delay"], delay / (count + 3))

    def _rush(self, flights: Flights, ends: Ints, moment: Ints) -> tuple[Ints, Ints]:
        """How many flights were planned around the same times, and in the whole day, on the latest day that is past.

        Nothing says when a later schedule became known, so none is read.
        """
        times = np.array([flights.due, flights.due + flights.block])
        times += np.minimum((moment - times - RUSH[1]) // DAY, -1) * DAY
        counts = self.planned.through(ends[:, None], times[:, None] + np.vstack([RUSH, RUSH[1] - DAY]))[..., 0]
        return counts[:, 1] - counts[:, 0], counts[:, 1] - counts[:, 2]
