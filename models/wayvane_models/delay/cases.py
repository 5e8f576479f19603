"""A case is a flight and the moment at which it is forecast. What was known then decides its stage."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum
from typing import Self

import numpy as np

from wayvane_models.delay.aircraft import AMPLE_TURN, DETOUR, MILES_A_MINUTE
from wayvane_models.delay.airports import atlas
from wayvane_models.delay.flights import LOST_AFTER, Flights
from wayvane_models.delay.history import History
from wayvane_models.delay.record import SPAN
from wayvane_models.delay.units import DAY, HOUR, NEVER, Columns, Ints, Mask

DAY_STAGE_LEAD, HOURS_STAGE_LEAD = 2 * DAY, 6 * HOUR
HORIZON = 2 * DAY
"""No news from later than this after the scheduled departure is used."""
REACH = timedelta(minutes=DAY_STAGE_LEAD + int(SPAN[1]) + 6 * DAY), timedelta(minutes=HORIZON + 2 * DAY)
"""The flight dates that a forecast can read, around its own. The margins are for time zones and very late legs."""
BATCH = 4096


class Stage(IntEnum):
    """Each stage has a model of its own."""

    SCHEDULE = 0
    DAY = 1
    HOURS = 2
    DEPARTED = 3


@dataclass(frozen=True)
class Cases:
    flights: Flights
    moment: Ints
    """The moment whose news is used."""
    stage: Ints
    live: Mask
    """Whether there is recent news to use."""
    stopped: Mask
    """Whether there is none because the feed has stopped."""
    watched: Mask
    """Whether no news of the flight means that it has not moved. That needs it stored, and does not last for ever."""

    @classmethod
    def at(cls, history: History, flights: Flights, as_of: Ints, stored: Mask | bool = True) -> Self:
        departed = flights.left <= as_of
        next_news = np.where(departed, flights.left + flights.block, flights.due)
        watched = stored & (as_of <= next_news + np.where(departed, DETOUR, LOST_AFTER))
        moment = np.minimum(np.where(watched, as_of, np.minimum(as_of, next_news)), flights.due + HORIZON)
        near = flights.due - moment <= DAY_STAGE_LEAD
        moment, stopped, live = history.feed.check(moment)
        live &= near
        stage = np.where(departed, Stage.DEPARTED, live * (1 + (flights.due - moment <= HOURS_STAGE_LEAD)))
        return cls(flights, moment, stage, live, stopped & near, watched)

    def __len__(self) -> int:
        return len(self.moment)

    def __getitem__(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @property
    def floor(self) -> Ints:
        """The delay that each flight has at the least, since it is known not to have arrived."""
        return np.where(self.watched & self.live, self.moment - self.flights.due - self.flights.block, -NEVER)

    def batches(self) -> Iterator[tuple[Stage, Ints, Self]]:
        """The cases of one stage at a time and their rows, few enough for their features to stay in the CPU's cache."""
        for stage in map(Stage, np.flatnonzero(np.bincount(self.stage)).tolist()):
            rows = np.flatnonzero(self.stage == stage)
            for first in range(0, len(rows), BATCH):
                batch = rows[first : first + BATCH]
                yield stage, batch, self if len(batch) == len(self) else self[batch]

    def describe(self, history: History, stage: Stage) -> Columns:
        """The features of cases at one stage, each named `topic.detail`. Nothing after the moment reaches them."""
        flights = self.flights
        features = _timetable(flights)
        if stage == Stage.SCHEDULE:
            return features
        # Without live news, the history is asked about a time at which nothing happened.
        moment = np.where(self.live, self.moment, -NEVER)
        for source in (history.traffic, history.record, history.pace, history.weather):
            features |= source.describe(flights, moment)
        lead = flights.due - self.moment
        features["clock.now"] = (flights.sched_dep - lead - 4 * HOUR) % DAY
        if stage == Stage.DEPARTED:
            return features | history.traffic.at_pushback(flights, moment) | {"departure.delay": flights.dep_delay}
        features["clock.lead"] = np.maximum(lead, 0)
        if stage == Stage.HOURS:
            features["departure.overdue"] = np.maximum(-lead, 0)
            features |= history.rotations.describe(flights, moment, history.record, history.traffic)
            turn = np.minimum(features["aircraft.turn_1"], AMPLE_TURN)
            features["aircraft.extra_turn"] = turn - features["timetable.usual_turn"]
        return features


def _timetable(flights: Flights) -> Columns:
    world, ends = atlas(), (flights.origin_airport, flights.destination_airport)
    miles, weekday = world.miles(*ends), (flights.flight_date + 3) % 7
    return {
        # An airline's day runs from about four in the morning.
        "timetable.departure": (flights.sched_dep - 4 * HOUR) % DAY,
        "timetable.arrival": (flights.sched_arr - 4 * HOUR) % DAY,
        "timetable.weekday": weekday,
        "timetable.saturday": weekday == 5,
        "timetable.block": flights.block,
        "timetable.miles": miles,
        "timetable.eastward": (world.places[1, ends[1]] - world.places[1, ends[0]] + 180) % 360 - 180,
        "padding.over_distance": flights.block - miles / MILES_A_MINUTE,
    }
