"""A case is a flight and the moment at which it is forecast. What was known then decides its stage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum
from typing import Self

import numpy as np

from wayvane_models.delay.data.announcements import announced
from wayvane_models.delay.data.feed import Feed, check
from wayvane_models.delay.data.flights import LOST_AFTER, Flights
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.timeline import Timeline
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Ints, Mask, Record, RecordArray, Records
from wayvane_models.delay.features.aircraft import DETOUR
from wayvane_models.delay.features.performance import SPAN
from wayvane_models.runtime.compiled import compilable, compiled

DAY_STAGE_LEAD, HOURS_STAGE_LEAD = 2 * DAY, 6 * HOUR
HORIZON = 2 * DAY
"""No news from later than this after the scheduled departure is used."""
REACH = timedelta(minutes=DAY_STAGE_LEAD + SPAN + 6 * DAY), timedelta(minutes=HORIZON + 2 * DAY)
"""The flight dates that a forecast can read, around its own. The margins are for time zones and very late legs."""
BATCH = 1024

VIEW = np.dtype(
    [
        ("moment", "i8"),  # the moment whose news is used
        ("as_of", "i8"),  # the moment of asking, which may be later
        ("announced", "f8"),  # the delay, for a flight that has not left; else NaN
        ("stage", "i8"),
        ("live", "?"),  # whether there is recent news to use
        ("stopped", "?"),  # whether there is none because the feed has stopped
        ("watched", "?"),  # whether no news of the flight means that it has not moved
    ],
    align=True,
)


class Stage(IntEnum):
    """Each stage has a model of its own."""

    SCHEDULE = 0
    DAY = 1
    HOURS = 2
    DEPARTED = 3


@dataclass(frozen=True)
class Cases:
    flights: Flights
    views: RecordArray
    """Of `VIEW`."""

    @classmethod
    def at(cls, history: History, flights: Flights, as_of: Ints) -> Self:
        """Of stored flights."""
        views = np.empty(len(flights), VIEW)
        _look_at_all(history.feed, history.announcements, flights.records, as_of.astype(np.int64), views)
        return cls(flights, RecordArray(views))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(Flights.joined([part.flights for part in parts]), RecordArray.joined([part.views for part in parts]))

    def __len__(self) -> int:
        return len(self.views.records)

    def __getitem__(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(self.flights[rows], self.views[rows])

    def batches(self) -> Iterator[tuple[Stage, Ints, Self]]:
        """The cases of one stage at a time and their rows, few enough for their features to stay in the CPU's cache."""
        stages = self.views.records["stage"]
        for stage in sorted(set(stages.tolist())):
            rows = (stages == stage).nonzero()[0]
            for first in range(0, len(rows), BATCH):
                batch = rows[first : first + BATCH]
                yield Stage(stage), batch, self if len(batch) == len(stages) else self[batch]


@compilable
def look(feed: Feed, announcements: Timeline, flight: Record, as_of: int, stored: bool, view: Record) -> None:
    """Fills in the view. A flight is watched only if it is stored, and not for ever."""
    departed = flight.left <= as_of
    view.as_of, view.announced = as_of, np.nan if departed else announced(announcements, flight, as_of)
    next_news = flight.left + flight.block if departed else flight.due
    view.watched = stored and as_of <= next_news + (DETOUR if departed else LOST_AFTER)
    moment = min(as_of if view.watched else min(as_of, next_news), flight.due + HORIZON)
    near = flight.due - moment <= DAY_STAGE_LEAD
    view.moment, stopped, live = check(feed, moment)
    view.stopped, view.live = stopped and near, live and near
    ahead = Stage.HOURS if flight.due - view.moment <= HOURS_STAGE_LEAD else Stage.DAY
    view.stage = (Stage.DEPARTED if departed else ahead if view.live else Stage.SCHEDULE).value


@compilable
def least_delay(flight: Record, view: Record) -> int:
    """The delay that a flight has at the least, since its event is known not to have happened."""
    return (
        view.moment - flight.due - (0 if flight.is_departure else flight.block)
        if view.watched and view.live
        else -NEVER
    )


@compiled
def _look_at_all(feed: Feed, announcements: Timeline, flights: Records, as_of: Ints, views: Records) -> None:
    for row, flight in enumerate(flights):
        look(feed, announcements, flight, as_of[row], True, views[row])
