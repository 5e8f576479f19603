"""How this flight, and flights like it, have done in the last two weeks."""

import numpy as np
from numpy.typing import ArrayLike

from wayvane_models.delay.flights import LATE, Flights
from wayvane_models.delay.timeline import Tally, labelled, paired
from wayvane_models.delay.units import DAY, HOUR, NEVER, Columns, Floats, Ints

SPAN = np.array([0, 14 * DAY])
ON_ROUTE = ("route", "carrier_route", "slot", "flight")
AT_LARGE = ("carrier_hour", "origin_hour", "destination_hour", "carrier", "origin", "destination", "carrier_origin")
TRUST = np.array([1, 5, 8, 12])
"""How many flights each of `ON_ROUTE` needs to count as much as the wider groups before it."""
NAMES = [
    *(f"record.{group}_{what}" for what in ("late", "dep_delay") for group in (*ON_ROUTE[1:], *AT_LARGE)),
    *(f"padding.{group}" for group in ON_ROUTE),
    "timetable.usual_turn",
]


def _on_route(flights: Flights) -> Ints:
    route = flights.route
    carrier_route = paired(route, flights.carrier)
    return np.array([route, carrier_route, paired(carrier_route, flights.band), flights.service])


def _at_large(flights: Flights) -> Ints:
    carrier, origin, destination = paired(flights.carrier, 1), flights.origin, paired(flights.destination, 2)
    wide = np.array([carrier, origin, destination])
    hours = np.array([flights.band, flights.sched_dep // (2 * HOUR), flights.sched_arr // (2 * HOUR)])
    return np.vstack([paired(wide, hours), wide, paired(origin, carrier)])


class Record:
    def __init__(self, flights: Flights, turns: Ints) -> None:
        done = (flights.landed < NEVER) & (flights.left < NEVER)
        flown = flights[done]
        # Over weeks the last hour hardly counts, and events that share an hour share an entry.
        known = -(-np.maximum(flown.left, flown.landed) // HOUR) * HOUR
        outcomes: list[ArrayLike] = [1, flown.arr_delay >= LATE, flown.dep_delay.clip(-10, 90)]
        took = flown.block + (flown.arr_delay - flown.dep_delay).clip(-60, 60)
        self.on_route = Tally(_on_route(flown), known, [*outcomes, took, turns[done]])
        self.at_large = Tally(_at_large(flown), known, outcomes)

    def describe(self, flights: Flights, moment: Ints) -> Columns:
        on_route = self.on_route.recent(_on_route(flights), moment, SPAN)[:, :, 0]
        at_large = self.at_large.recent(_at_large(flights), moment, SPAN)[:, :, 0]
        count, late, dep_delay = np.concatenate([on_route[:3, 1:], at_large], axis=1)
        # A few outcomes are drawn toward those of the carrier at that time of day.
        usual = (at_large[1, 0] + 2) / (at_large[0, 0] + 12)
        return labelled(
            NAMES,
            (late + 12 * usual) / (count + 12),
            dep_delay / (count + 6),
            flights.block - _narrowed(flights.block, on_route[0], on_route[3]),
            on_route[4, -1] / np.where(on_route[0, -1], on_route[0, -1], np.nan),
        )

    def usual_block(self, flights: Flights, moment: Ints) -> Floats:
        """The minutes that these flights usually take from gate to gate."""
        count, *_, took, _ = self.on_route.recent(_on_route(flights), moment, SPAN)[:, :, 0]
        return _narrowed(flights.block, count, took)[-1]

    def route_block(self, routes: Ints, planned: Ints, moment: Ints) -> Floats:
        """The same by the route alone, for rows of legs."""
        count, *_, took, _ = self.on_route.recent(routes, moment, SPAN)[:, :, 0]
        return _narrowed(planned, count[None], took[None])[0]


def _narrowed(planned: Ints, count: Floats, took: Floats) -> Floats:
    """Estimates of the time from gate to gate, each of which refines the one before by a narrower group."""
    estimates, estimate = np.empty(count.shape), planned - 5.0
    for group, trust in enumerate(TRUST[: len(count)].tolist()):
        estimates[group] = estimate = (took[group] + trust * estimate) / (count[group] + trust)
    return estimates
