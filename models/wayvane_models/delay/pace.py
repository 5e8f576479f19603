"""Whether flights are taking longer than usual from gate to gate: queues to take off or to land, and winds."""

import numpy as np

from wayvane_models.delay.airports import atlas
from wayvane_models.delay.flights import Flights
from wayvane_models.delay.record import Record
from wayvane_models.delay.timeline import Queue, Tally, labelled, paired
from wayvane_models.delay.units import DAY, HOUR, NEVER, Columns, Ints

SPANS = np.array([0, 75, 4 * HOUR, DAY])
GRACE, GIVEN_UP = 5, 95
"""A flight counts as held up between these times after its expected arrival, unless it has landed."""
REGION_DEGREES, AREA_DEGREES = np.array([[8], [12]]), 5
HEADINGS = 8
TURNED = np.array([[0], [HEADINGS // 2]])
GROUPS = ("origin", "destination", "route", "carrier", "area", "corridor", "same_way", "other_way")
NAMES = [
    *(f"pace.{group}_{span}" for group in GROUPS for span in ("1h", "4h", "1d")),
    *(f"pace.{group}_held_up" for group in GROUPS[:2]),
]


def _groups(flights: Flights) -> Ints:
    """In the order of `GROUPS`. Flights that cross a region the same way share a wind; the other way, its opposite."""
    start, end = atlas().places[:, flights.origin_airport], atlas().places[:, flights.destination_airport]
    heading = np.arctan2(*(end - start)) * (HEADINGS / 2 / np.pi) + 0.5
    places = np.vstack([start / AREA_DEGREES, end / AREA_DEGREES, (start + end) / 2 / REGION_DEGREES, heading])
    cells = np.floor(np.where(flights.unlisted, 99, places)).astype(np.int64)
    area, far_area, region = paired(cells[0:6:2] + 100, cells[1:6:2])
    ways = paired(region, (cells[6] + TURNED) % HEADINGS)
    origin, inbound = flights.origin, paired(flights.destination, 1)
    return np.array(
        [origin, inbound, flights.route, paired(origin, flights.carrier), area, paired(area, far_area), *ways]
    )


class Pace:
    def __init__(self, flights: Flights, record: Record) -> None:
        gone = flights[flights.left < NEVER]
        groups, expected = _groups(gone), gone.left + record.usual_block(gone, gone.left).clip(0).round().astype(int)
        there = gone.landed < NEVER
        lost, known = (gone.landed - expected).clip(-45, 45), np.maximum(gone.left, gone.landed)
        self.arrivals = Tally(groups[:-1, there], known[there], [1, lost[there], gone.block[there]])
        self.held_up = Queue(groups[:2], expected + GRACE, np.minimum(gone.landed, expected + GIVEN_UP))

    def describe(self, flights: Flights, moment: Ints) -> Columns:
        groups = _groups(flights)
        count, lost, flown = self.arrivals.recent(groups, moment, SPANS)
        held_up = self.held_up.at(groups[:2], moment)[0]
        return labelled(
            NAMES,
            lost[:-2] / (count[:-2] + 3),
            lost[-2:] / (flown[-2:] + 500) * flights.block,
            held_up / (count[:2, 0] + held_up + 3),
        )
