"""How the airports at both ends, the carrier and the whole network have been running."""

import numpy as np

from wayvane_models.delay.flights import Flights
from wayvane_models.delay.timeline import Tally, paired
from wayvane_models.delay.units import DAY, HOUR, NEVER, Columns, Ints

SPANS = np.array([0, HOUR, 3 * HOUR, DAY])
GRACE, GIVEN_UP = 10, 4 * HOUR
"""A flight counts as overdue between these times after its scheduled departure, unless it has left."""

GROUPS = ("origin.all", "destination.inbound", "carrier.all", "network.all", "carrier.here", "destination.outbound")


def _labels(what: str, groups: int, spans: tuple[str, ...]) -> list[str]:
    return [f"{group}_{what}{span}" for group in GROUPS[:groups] for span in spans]


NAMES = [
    *_labels("dep_delay", 6, ("_1h", "_3h", "_1d")),
    *_labels("arr_delay", 3, ("_3h", "_1d")),
    *_labels("gain", 4, ("_1h", "_3h", "_1d")),
    *_labels("cancelled", 3, ("_3h", "_1d")),
    *_labels("overdue", 6, ("",)),
    *_labels("waiting", 6, ("",)),
    "timetable.origin_size",
    "timetable.destination_size",
    "timetable.carrier_presence",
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
        self.departures = Tally(groups[:, gone], left[gone], [1, flights.dep_delay[gone].clip(-10, 120)])
        there = gone & (flights.landed < NEVER)
        delay = flights.arr_delay[there]
        gain = (flights.dep_delay[there] - delay).clip(-60, 45)
        known = np.maximum(left, flights.landed)[there]
        self.arrivals = Tally(groups[:4, there], known, [1, delay.clip(-30, 120), gain])
        self.cancellations = Tally(groups[:3, flights.cancelled], due[flights.cancelled], [1])
        # A flight joins the overdue with one event and leaves with another, so the running total is the queue.
        slow = ~flights.cancelled & (left > due + GRACE)
        joins, leaves = due[slow] + GRACE, np.minimum(left, due + GIVEN_UP)[slow]
        sign = np.repeat([1, -1], len(joins))
        self.queue = Tally(np.tile(groups[:, slow], 2), np.append(joins, leaves), [sign, np.append(joins, -joins)])

    def describe(self, flights: Flights, moment: Ints) -> Columns:
        groups = _groups(flights)
        departed, dep_delay = self.departures.recent(groups, moment, SPANS)
        arrived, arr_delay, gain = self.arrivals.recent(groups[:4], moment, SPANS)
        cancelled = self.cancellations.recent(groups[:3], moment, SPANS)[0, :, 1:]
        queue = self.queue.through(groups, moment)
        overdue = queue[..., 0]
        waiting = overdue * moment.astype(np.int32) - queue[..., 1]
        expected = departed[:, 1] + overdue + 5
        blocks = (
            dep_delay / (departed + 3),
            arr_delay[:3, 1:] / (arrived[:3, 1:] + 3),
            (gain + 3 * gain[3, 2] / (arrived[3, 2] + 1)) / (arrived + 3),
            cancelled / (cancelled + departed[:3, 1:] + 10),
            overdue / expected,
            waiting / expected,
            np.log1p(departed[[0, 1, 4], 2]),
        )
        return dict(zip(NAMES, (row for block in blocks for row in block.reshape(-1, len(moment))), strict=True))

    def dep_delay(self, flights: Flights, moment: Ints) -> Columns:
        """The mean delay of the last hours' departures from these flights' origins, and to their destinations."""
        groups = np.array([flights.origin, paired(flights.destination, 1)])
        count, delay = self.departures.recent(groups, moment, SPANS[::2])[:, :, 0]
        return dict(zip(("aircraft.origin_delay", "aircraft.inbound_delay"), delay / (count + 3), strict=True))
