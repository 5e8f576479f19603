"""How this flight, and flights like it, have done in the last two weeks."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from wayvane_models.core.features import Feature
from wayvane_models.delay.data.flights import LATE, Flights
from wayvane_models.delay.data.sums import EventSums, Sums, recent
from wayvane_models.delay.data.timeline import paired
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Record, put
from wayvane_models.runtime.compiled import compilable

SPAN = 14 * DAY
USUAL_PADDING = 5.0
ON_ROUTE = ("route", "carrier_route", "slot", "flight")
AT_LARGE = ("carrier_hour", "origin_hour", "destination_hour", "carrier", "origin", "destination", "carrier_origin")
PRIOR_COUNTS = (1, 5, 8, 12)
"""How many flights each of `ON_ROUTE` needs to count as much as the wider groups before it."""
FEATURES = (
    *(
        Feature(f"record.{group}_{what}", monotone=1, shared=group not in ("slot", "flight"))
        for group in (*ON_ROUTE[1:], *AT_LARGE)
        for what in ("late", "dep_delay")
    ),
    *(Feature(f"padding.{group}", monotone=-1, shared=False) for group in ON_ROUTE),
    Feature("timetable.usual_turn", monotone=-1, shared=False),
)


@compilable
def _on_route(flight: Flights | Record) -> tuple[Any, ...]:
    carrier_route = paired(flight.route, flight.carrier)
    return flight.route, carrier_route, paired(carrier_route, flight.band), flight.service


@compilable
def _at_large(flight: Flights | Record) -> tuple[Any, ...]:
    carrier, origin, destination = paired(flight.carrier, 1), flight.origin, paired(flight.destination, 2)
    return (
        paired(carrier, flight.band),
        paired(origin, flight.sched_dep // (2 * HOUR)),
        paired(destination, flight.sched_arr // (2 * HOUR)),
        carrier,
        origin,
        destination,
        paired(origin, carrier),
    )


class RecentPerformance(NamedTuple):
    on_route: EventSums
    at_large: EventSums

    @classmethod
    def of(cls, flights: Flights) -> Self:
        flown = flights[(flights.landed < NEVER) & (flights.left < NEVER)]
        # Over weeks the last hour hardly counts, and events that share an hour share an entry.
        known = -(-np.maximum(flown.left, flown.landed) // HOUR) * HOUR
        outcomes: list[ArrayLike] = [1, flown.arr_delay >= LATE, flown.dep_delay.clip(-10, 90)]
        took = flown.block + (flown.arr_delay - flown.dep_delay).clip(-60, 60)
        return cls(
            EventSums.of(_on_route(flown), known, flown.sign, [*outcomes, took, flown.turn]),
            EventSums.of(_at_large(flown), known, flown.sign, outcomes),
        )


@compilable
def describe(performance: RecentPerformance, flight: Record, moment: int, row: Floats, at: int) -> int:
    (route, carrier_route, slot, service), at_large, sums = _on_route(flight), _at_large(flight), performance.on_route
    on_route = (
        recent(sums, route, moment, SPAN),
        recent(sums, carrier_route, moment, SPAN),
        recent(sums, slot, moment, SPAN),
        recent(sums, service, moment, SPAN),
    )
    # A few outcomes are drawn toward those of the carrier at that time of day.
    carrier_hour = recent(performance.at_large, at_large[0], moment, SPAN)
    usual, block = (carrier_hour[1] + 2) / (carrier_hour[0] + 12), flight.block - USUAL_PADDING
    for each in (on_route[1], on_route[2], on_route[3], carrier_hour):
        at = put(row, at, _outcomes(each, usual))
    for group in at_large[1:]:
        at = put(row, at, _outcomes(recent(performance.at_large, group, moment, SPAN), usual))
    for group, each in enumerate(on_route):
        block = _refined(block, group, each)
        at = put(row, at, (flight.block - block,))
    return put(row, at, (_turn(on_route[-1]),))


@compilable
def usual_block(performance: RecentPerformance, flight: Record, moment: int, groups: int) -> float:
    """The minutes from gate to gate, by the first few of `ON_ROUTE`. Each refines the estimate of the one before."""
    block, on_route = flight.block - USUAL_PADDING, _on_route(flight)
    for group in range(groups):
        block = _refined(block, group, recent(performance.on_route, on_route[group], moment, SPAN))
    return block


@compilable
def usual_turn(performance: RecentPerformance, flight: Record, moment: int) -> float:
    return _turn(recent(performance.on_route, flight.service, moment, SPAN))


@compilable
def _refined(block: float, group: int, sums: Sums) -> float:
    count, _, _, took, _ = sums
    return (took + PRIOR_COUNTS[group] * block) / (count + PRIOR_COUNTS[group])


@compilable
def _turn(sums: Sums) -> float:
    count, _, _, _, turns = sums
    return turns / count if count else np.nan


@compilable
def _outcomes(sums: Sums, usual: float) -> tuple[float, float]:
    count, late, dep_delay = sums[:3]
    return (late + 12 * usual) / (count + 12), dep_delay / (count + 6)
