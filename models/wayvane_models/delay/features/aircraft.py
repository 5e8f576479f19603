"""The aircraft's previous legs, and when they are likely to bring it to the gate."""

from typing import Any, NamedTuple

import numpy as np

from wayvane_models.core.features import Feature
from wayvane_models.delay.data.airports import miles_between
from wayvane_models.delay.data.flights import AIRCRAFT_NOTICE, LOST_AFTER, MILES_A_MINUTE, Flights
from wayvane_models.delay.data.sums import EventSums, recent
from wayvane_models.delay.data.table import FlightTable, flight_at
from wayvane_models.delay.data.timeline import Timeline, newest_first, paired
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Record, Records, put
from wayvane_models.delay.features.performance import SPAN, RecentPerformance, usual_block, usual_turn
from wayvane_models.delay.features.traffic import groups_of, mean_delay
from wayvane_models.runtime.compiled import compilable, compiled

MEMORY = 2 * DAY
QUICK_TURN = 30
"""Minutes from one leg's arrival to the next one's pushback, when the aircraft is late."""
MIN_TURN, AMPLE_TURN = 20, 150
"""More time on the ground than this makes no difference."""
DETOUR = 3 * HOUR
"""The most that a leg with no news of its arrival, such as a diverted one, is taken to lose on the way."""
OF_LEGS = ("state", "dep_delay", "arr_delay", "turn", "slack", "overdue", "elsewhere")
OF_INBOUND = ("usual_pairing", "pairing_delay", "block", "padding", "same_number", "same_origin", "origin_delay")
OF_TURN = ("inbound_delay", "ground_time", "extra_turn", "known", "legs_today", "knock_on")
FEATURES = (
    *(Feature(f"aircraft.{name}_{back}", shared=False) for back in (1, 2) for name in OF_LEGS),
    *(Feature(f"aircraft.{name}", shared=False) for name in (*OF_INBOUND, *OF_TURN)),
)
WIDTH = len(FEATURES)
NO_LEG = -1


class Rotations(NamedTuple):
    flights: FlightTable
    legs: Timeline
    pairings: EventSums


@compiled
def link(table: FlightTable, legs: Timeline, flights: Records) -> None:
    """Fills in each flight's `turn` and `pairing`."""
    for flight in flights:
        flight.turn, flight.pairing = AMPLE_TURN, 0
        for place in newest_first(legs, flight.tail_number, flight.due - MEMORY, flight.due - 1):
            inbound = flight_at(table, legs.rows[place])
            flight.turn = min(max(flight.due - inbound.due - inbound.block, MIN_TURN), AMPLE_TURN)
            flight.pairing = _pairing(inbound, flight)
            break


def pairings_of(flights: Flights) -> EventSums:
    """Each departure counts toward its flight, and toward that flight after the leg that it followed."""
    flown = flights[(flights.pairing != 0) & (flights.left < NEVER)]
    known = np.maximum(flown.left, flown.due)
    outcomes: list[Any] = [1, flown.dep_delay.clip(-10, 90)]
    return EventSums.of([flown.service, flown.pairing], known, flown.sign, outcomes)


@compilable
def describe(
    rotations: Rotations,
    performance: RecentPerformance,
    departures: EventSums,
    places: Floats,
    flight: Record,
    moment: int,
    row: Floats,
    at: int,
) -> int:
    """Follows the aircraft through its last three legs. What it cannot tell stays as it is in the row."""
    known = flight.tail_number != 0 and flight.due - AIRCRAFT_NOTICE <= moment
    legs = _last_legs(rotations, flight) if known else (NO_LEG, NO_LEG, NO_LEG)
    ready, legs_today = -np.inf, 0
    for back in (2, 1, 0):
        if legs[back] == NO_LEG:
            continue
        leg = flight_at(rotations.flights, legs[back])
        following = flight_at(rotations.flights, legs[back - 1]) if back else flight
        left, landed, overdue = leg.left <= moment, leg.landed <= moment, moment - leg.due
        dropped = (leg.cancelled and overdue >= 0) or (not left and not landed and overdue > LOST_AFTER)
        # Where the legs do not join up, the aircraft has a flight to make that is not stored.
        elsewhere = leg.destination_airport != following.origin_airport
        miles = np.fmax(miles_between(places, leg.destination_airport, following.origin_airport), 0) if elsewhere else 0
        ferry = elsewhere * (miles / MILES_A_MINUTE + 70)

        soonest = moment + min(10 + 0.4 * overdue, 60) if overdue > 0 else leg.due
        leaves, block = leg.left if left else max(soonest, ready + QUICK_TURN), usual_block(performance, leg, moment, 1)
        arrives = leg.landed if landed else min(max(moment + 5, leaves + block), leaves + block + DETOUR)
        ready = ready if dropped else arrives + ferry
        legs_today += leg.due > flight.due - flight.sched_dep + 3 * HOUR

        planned, needed = leg.due + leg.block, following.due - ferry
        if back < 2:
            state, wait = 3.0 if dropped else 1.0 * left + landed, -120.0 if left else max(overdue, -120.0)
            of_leg = state, leaves - leg.due, arrives - planned, needed - planned, needed - arrives, wait
            put(row, put(row, at + back * len(OF_LEGS), of_leg), (1.0 * elsewhere,))
        if back == 0:
            after = _inbound(rotations, departures, leg, flight, block, moment, row, at + 2 * len(OF_LEGS))
            extra_turn = min(needed - planned, AMPLE_TURN) - usual_turn(performance, flight, moment)
            put(row, after, (flight.due - arrives, extra_turn))
    knock_on = min(max(ready + QUICK_TURN - flight.due, -120), 1000) if known else np.nan
    return put(row, at + WIDTH - 3, (1.0 * known, 1.0 * legs_today, knock_on))


@compilable
def _last_legs(rotations: Rotations, flight: Record) -> tuple[int, int, int]:
    last = second = NO_LEG
    for place in newest_first(rotations.legs, flight.tail_number, flight.due - MEMORY, flight.due - 1):
        row = rotations.legs.rows[place]
        leg = flight_at(rotations.flights, row)
        if (leg.flight_number, leg.origin, leg.flight_date) == (
            flight.flight_number,
            flight.origin,
            flight.flight_date,
        ):
            continue  # a flight that the request has retimed is not its own previous leg
        if second != NO_LEG:
            return last, second, row
        last, second = (row, NO_LEG) if last == NO_LEG else (last, row)
    return last, second, NO_LEG


@compilable
def _inbound(
    rotations: Rotations,
    departures: EventSums,
    leg: Record,
    flight: Record,
    block: float,
    moment: int,
    row: Floats,
    at: int,
) -> int:
    # A flight that seldom follows this leg has had its aircraft swapped, which is seldom for no reason.
    pairings, dep_delay = recent(rotations.pairings, _pairing(leg, flight), moment, SPAN)[:2]
    usual = pairings / (recent(rotations.pairings, flight.service, moment, SPAN)[0] + 1)
    at = put(row, at, (usual, dep_delay / (pairings + 3), 1.0 * leg.block, leg.block - block))
    at = put(row, at, (1.0 * (leg.flight_number == flight.flight_number), 1.0 * (leg.origin == flight.origin)))
    for group in groups_of(leg)[:2]:
        at = put(row, at, (mean_delay(recent(departures, group, moment, 3 * HOUR)),))
    return at


@compilable
def _pairing(inbound: Flights | Record, flight: Flights | Record) -> Any:
    return paired(paired(inbound.service, flight.service), flight.flight_date - inbound.flight_date)
