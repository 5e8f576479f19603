"""How this flight, and flights like it, have done in the last weeks."""

import numpy as np

from wayvane_models.delay.flights import LATE, Flights
from wayvane_models.delay.timeline import Tally, paired
from wayvane_models.delay.units import DAY, HOUR, NEVER, Columns, Floats, Ints

SPANS = np.array([0, 14 * DAY])
BLOCK_SPANS = np.array([0, 6 * HOUR, DAY, 7 * DAY])
GROUPS = ("flight", "slot", "carrier_hour", "origin_hour", "destination_hour")
NAMES = [
    *(f"record.{group}_{what}" for what in ("late", "dep_delay", "gain") for group in GROUPS),
    *(f"padding.{group}_2w" for group in GROUPS[:2]),
    *(f"padding.{group}_{span}" for group in ("route", "carrier") for span in ("6h", "1d", "1w")),
    "timetable.usual_turn",
    "timetable.origin_hour_size",
    "timetable.destination_hour_size",
]


def _groups(flights: Flights) -> Ints:
    """In the order of `GROUPS`, and then the route and the carrier's flights on it."""
    route, carrier_hour = flights.route, paired(flights.carrier, flights.band)
    return np.array(
        [
            flights.service,
            paired(route, carrier_hour),
            carrier_hour,
            paired(flights.origin, flights.sched_dep // HOUR),
            paired(flights.destination, flights.sched_arr // HOUR + 100),
            route,
            paired(route, flights.carrier),
        ]
    )


class Record:
    def __init__(self, flights: Flights, turns: Ints) -> None:
        done = (flights.landed < NEVER) & (flights.left < NEVER)
        flown = flights[done]
        groups, known = _groups(flown), np.maximum(flown.left, flown.landed)
        gain = (flown.dep_delay - flown.arr_delay).clip(-60, 60)
        took = flown.block - gain
        late, dep_delay = flown.arr_delay >= LATE, flown.dep_delay.clip(-10, 90)
        self.outcomes = Tally(groups[:5], known, [1, late, dep_delay, gain, took, turns[done]])
        self.blocks = Tally(groups[5:], known, [1, took])
        self.arrivals = np.append(np.sort(known), NEVER)

    def describe(self, flights: Flights, moment: Ints) -> Columns:
        groups = _groups(flights)
        count, late, dep_delay, gain, took, turn = self.outcomes.recent(groups[:5], moment, SPANS)
        route_count, route_took = self.blocks.recent(groups[5:], moment, BLOCK_SPANS)
        # A flight's few outcomes are drawn toward those of its carrier at that time of day.
        usual = (late[2] + 2) / (count[2] + 12)
        first = self.arrivals[self.arrivals.searchsorted(moment - SPANS[1], "right")]
        days = np.maximum((moment - first) / DAY, 1)
        blocks = (
            (late + 8 * usual) / (count + 8),
            dep_delay / (count + 4),
            gain / (count + 4),
            flights.block - _mean(took[:2], count[:2]),
            flights.block - _mean(route_took, route_count),
            _mean(turn[0, 0], count[0, 0]),
            count[3:] / days,
        )
        return dict(zip(NAMES, (row for block in blocks for row in block.reshape(-1, len(moment))), strict=True))

    def block_time(self, route: Ints, planned: Ints, moment: Ints) -> Floats:
        """The minutes from gate to gate that legs on these routes are likely to take."""
        count, took = self.blocks.recent(route, moment, BLOCK_SPANS[::3])[:, :, 0]
        return (took + planned - 5) / (count + 1)


def _mean(total: Floats, count: Floats) -> Floats:
    return total / np.where(count, count, np.nan)
