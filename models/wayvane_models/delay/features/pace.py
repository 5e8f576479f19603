"""Whether flights are taking longer than usual from gate to gate: queues to take off or to land, and winds."""

import math
from typing import NamedTuple, Self

import numpy as np

from wayvane_models.core.features import Feature
from wayvane_models.delay.data.flights import Flights
from wayvane_models.delay.data.sums import EventSums, over, up_to, waiting
from wayvane_models.delay.data.timeline import paired
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Ints, Record, Records, put
from wayvane_models.delay.features.performance import ON_ROUTE, RecentPerformance, usual_block
from wayvane_models.runtime.compiled import compilable, compiled

SPANS = (75, 4 * HOUR, DAY)
GRACE, GIVEN_UP = 5, 95
"""A flight counts as held up between these times after its expected arrival, unless it has landed."""
AREA_DEGREES, REGION_HEIGHT, REGION_WIDTH = 5, 8, 12
HEADINGS = 8
GROUPS = ("origin", "destination", "route", "carrier", "area", "corridor", "same_way", "other_way")
FEATURES = (
    *(Feature(f"pace.{group}_{span}", monotone=1) for group in GROUPS for span in ("1h", "4h", "1d")),
    *(Feature(f"pace.{group}_held_up", monotone=1) for group in GROUPS[:2]),
)


class Pace(NamedTuple):
    arrivals: EventSums
    held_up: EventSums

    @classmethod
    def of(cls, flights: Flights, places: Floats) -> Self:
        gone = flights[flights.left < NEVER]
        _group_all(gone.records, places, groups := np.empty((len(GROUPS), len(gone)), np.int64))
        expected, there = gone.expected, gone.landed < NEVER
        lost, known = (gone.landed - expected).clip(-45, 45), np.maximum(gone.left, gone.landed)
        return cls(
            EventSums.of(groups[:-1, there], known[there], gone.sign[there], [1, lost[there], gone.block[there]]),
            EventSums.of_queue(groups[:2], expected + GRACE, np.minimum(gone.landed, expected + GIVEN_UP), gone.sign),
        )


@compiled
def expect(performance: RecentPerformance, flights: Records) -> None:
    """Fills in when each flight was `expected`."""
    for flight in flights:
        block = usual_block(performance, flight, flight.left, len(ON_ROUTE)) if flight.left < NEVER else 0.0
        flight.expected = flight.left + int(np.rint(max(block, 0)))


@compilable
def describe(pace: Pace, places: Floats, flight: Record, moment: int, row: Floats, at: int) -> int:
    groups = _groups(flight, places)
    held = at + len(groups) * len(SPANS)
    for number, group in enumerate(groups):
        now, is_wind = up_to(pace.arrivals, group, moment), number >= len(groups) - 2
        for span in SPANS:
            count, lost, flown = over(pace.arrivals, now, span)[:3]
            at = put(row, at, (lost / (flown + 500) * flight.block if is_wind else lost / (count + 3),))
            if number < 2 and span == SPANS[0]:
                held_up = waiting(pace.held_up, group, moment)[0]
                held = put(row, held, (held_up / (count + held_up + 3),))
    return held


@compiled
def _group_all(flights: Records, places: Floats, groups: Ints) -> None:
    for row, flight in enumerate(flights):
        for number, group in enumerate(_groups(flight, places)):
            groups[number, row] = group


@compilable
def _groups(flight: Record, places: Floats) -> tuple[int, ...]:
    """In the order of `GROUPS`. Flights that cross a region the same way share a wind; the other way, its opposite."""
    area = far_area = region = paired(199, 99)
    heading = 0
    if not flight.unlisted:
        north, east = places[flight.origin_airport]
        far_north, far_east = places[flight.destination_airport]
        area = _cell(north / AREA_DEGREES, east / AREA_DEGREES)
        far_area = _cell(far_north / AREA_DEGREES, far_east / AREA_DEGREES)
        region = _cell((north + far_north) / 2 / REGION_HEIGHT, (east + far_east) / 2 / REGION_WIDTH)
        heading = math.floor(math.atan2(far_north - north, far_east - east) * (HEADINGS / 2 / math.pi) + 0.5)
    origin, inbound, carrier = flight.origin, paired(flight.destination, 1), paired(flight.origin, flight.carrier)
    same_way, other_way = paired(region, heading % HEADINGS), paired(region, (heading + HEADINGS // 2) % HEADINGS)
    return origin, inbound, flight.route, carrier, area, paired(area, far_area), same_way, other_way


@compilable
def _cell(north: float, east: float) -> int:
    return paired(math.floor(north) + 100, math.floor(east))
