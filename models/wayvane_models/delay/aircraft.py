"""The aircraft's previous legs, and when they are likely to bring it to the gate."""

import numpy as np

from wayvane_models.delay.airports import atlas
from wayvane_models.delay.flights import AIRCRAFT_NOTICE, LOST_AFTER, Flights
from wayvane_models.delay.record import SPAN, Record
from wayvane_models.delay.timeline import Tally, Timeline, labelled, paired
from wayvane_models.delay.traffic import Traffic
from wayvane_models.delay.units import DAY, HOUR, NEVER, Columns, Ints

LEGS, MEMORY = 3, 2 * DAY
QUICK_TURN = 30
"""Minutes from one leg's arrival to the next one's pushback, when the aircraft is late."""
AMPLE_TURN = 150
"""More time on the ground than this makes no difference."""
DETOUR = 3 * HOUR
"""The most that a leg with no news of its arrival, such as a diverted one, is taken to lose on the way."""
MILES_A_MINUTE = 8
LEG_NAMES = ("state", "dep_delay", "arr_delay", "turn", "slack", "overdue", "elsewhere")
NAMES = [f"aircraft.{name}_{back}" for name in LEG_NAMES for back in (1, 2)]


class Rotations:
    def __init__(self, flights: Flights) -> None:
        self.flights = flights
        self.legs = Timeline(flights.tail_number, flights.due)
        (previous,), (exists,) = self.legs.latest(flights.tail_number, flights.due - MEMORY, flights.due - 1, 1)
        exists &= flights.tail_number != 0
        turn = flights.due - (flights.due + flights.block)[previous]
        self.turns = np.where(exists, turn.clip(20, AMPLE_TURN), AMPLE_TURN)
        """Each stored flight's planned time on the ground."""
        flown = exists & (flights.left < NEVER)
        # Each departure counts toward its flight, and toward that flight after the leg that it followed.
        groups = np.array([flights.service, _pairing(flights[previous], flights)])[:, flown]
        known = np.maximum(flights.left, flights.due)[flown]
        self.pairings = Tally(groups, known, [1, flights.dep_delay[flown].clip(-10, 90)])

    def describe(self, flights: Flights, moment: Ints, record: Record, traffic: Traffic) -> Columns:
        """Arrays of legs have a row for the last leg, then the one before, and so on."""
        tail, due = flights.tail_number, flights.due
        known = (tail != 0) & (due - AIRCRAFT_NOTICE <= moment)
        rows, exists = self.legs.latest(tail, due - MEMORY, due - 1, LEGS)
        legs = self.flights[rows]
        # A flight that the request has retimed is not its own previous leg.
        same_number, same_origin = legs.flight_number == flights.flight_number, legs.origin == flights.origin
        exists &= known & ~(same_number & same_origin & (legs.flight_date == flights.flight_date))
        left, landed = legs.left <= moment, legs.landed <= moment
        overdue = moment - legs.due
        dropped = (legs.cancelled & (overdue >= 0)) | (~left & ~landed & (overdue > LOST_AFTER))

        # Where the legs do not join up, the aircraft has a flight to make that is not stored.
        next_origin = np.vstack([flights.origin_airport, legs.origin_airport[:-1]])
        elsewhere = legs.destination_airport != next_origin
        miles = np.fmax(atlas().miles(legs.destination_airport, next_origin), 0)
        ferry = elsewhere * (miles / MILES_A_MINUTE + 70)

        soonest = np.where(overdue > 0, moment + np.minimum(10 + 0.4 * overdue, 60), legs.due)
        block = record.route_block(legs.route, legs.block, moment)
        leaves, arrives = np.empty((2, *rows.shape))
        ready = np.full(len(due), -np.inf)
        for leg in reversed(range(LEGS)):
            leaves[leg] = np.where(left[leg], legs.left[leg], np.maximum(soonest[leg], ready + QUICK_TURN))
            expected = leaves[leg] + block[leg]
            arrives[leg] = np.where(landed[leg], legs.landed[leg], (moment + 5).clip(expected, expected + DETOUR))
            ready = np.where(exists[leg] & ~dropped[leg], arrives[leg] + ferry[leg], ready)

        planned = legs.due + legs.block
        needed = np.vstack([due, legs.due[:-1]]) - ferry
        by_leg = [
            np.where(dropped, 3, 1 * left + landed),
            leaves - legs.due,
            arrives - planned,
            needed - planned,
            needed - arrives,
            np.where(left, -120, np.maximum(overdue, -120)),
            elsewhere,
        ]
        inbound = legs[0]
        count, dep_delay = self.pairings.recent(np.array([flights.service, _pairing(inbound, flights)]), moment, SPAN)
        last = {
            # A flight that seldom follows this leg has had its aircraft swapped, which is seldom for no reason.
            "aircraft.usual_pairing": count[1, 0] / (count[0, 0] + 1),
            "aircraft.pairing_delay": dep_delay[1, 0] / (count[1, 0] + 3),
            "aircraft.block": inbound.block,
            "aircraft.padding": inbound.block - block[0],
            "aircraft.ground_time": due - arrives[0],
            "aircraft.same_number": same_number[0],
            "aircraft.same_origin": same_origin[0],
            **traffic.of_legs(inbound, moment),
        }
        knock_on = (ready + QUICK_TURN - due).clip(-120, 1000)
        return {
            **labelled(NAMES, np.where(exists, by_leg, np.nan)[:, :2]),
            **labelled([*last], np.where(exists[0], [*last.values()], np.nan)),
            "aircraft.known": known,
            "aircraft.legs_today": known * (exists & (legs.due > due - flights.sched_dep + 3 * HOUR)).sum(axis=0),
            "aircraft.knock_on": np.where(known, knock_on, np.nan),
        }


def _pairing(inbound: Flights, flights: Flights) -> Ints:
    return paired(paired(inbound.service, flights.service), flights.flight_date - inbound.flight_date)
