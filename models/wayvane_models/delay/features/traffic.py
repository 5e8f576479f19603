"""How the airports at both ends, the carrier and the whole network have been running, and how busy they are."""

from typing import Any, NamedTuple, Self

import numpy as np

from wayvane_models.core.features import Feature, names_of
from wayvane_models.delay.data.flights import Flights
from wayvane_models.delay.data.sums import EventSums, Sums, over, recent, up_to, waiting
from wayvane_models.delay.data.timeline import paired
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Record, put
from wayvane_models.runtime.compiled import compilable

GRACE, GIVEN_UP = 10, 4 * HOUR
"""A flight counts as overdue between these times after its scheduled departure, unless it has left."""
RUSH_BEFORE, RUSH_AFTER = 45, 15
"""The minutes around a departure or an arrival in which other flights are in its way."""

GROUPS = ("origin.all", "destination.inbound", "carrier.all", "network.all", "carrier.here", "destination.outbound")
OF_DEPARTURES = ("dep_delay_1h", "dep_delay_3h", "dep_delay_1d", "overdue", "waiting")
OF_OUTCOMES = ("arr_delay_3h", "cancelled_3h", "arr_delay_1d", "cancelled_1d")
FEATURES = (
    *(Feature(f"{group}_{what}", monotone=1) for group in GROUPS for what in OF_DEPARTURES),
    *(Feature(f"{group}_{what}", monotone=1) for group in GROUPS[:3] for what in OF_OUTCOMES),
    *(Feature(f"timetable.{what}_size", shared=False) for what in ("origin", "destination", "carrier")),
    *(
        Feature(f"timetable.{end}_{what}", shared=False)
        for end in ("origin", "destination")
        for what in ("rush", "rush_share")
    ),
)
SIZED = tuple(map(GROUPS.index, ("origin.all", "destination.inbound", "carrier.here")))
OUTCOMES_FROM, SIZES_FROM, RUSH_FROM = map(
    names_of(FEATURES).index, ("origin.all_arr_delay_3h", "timetable.origin_size", "timetable.origin_rush")
)
AT_PUSHBACK = tuple(
    Feature(name, shared=False)
    for name in ("origin.queue", "origin.queue_share_20m", "origin.queue_share_45m", "destination.queue")
)


@compilable
def groups_of(flight: Flights | Record) -> tuple[Any, Any, Any, Any, Any, Any]:
    """In the order of `GROUPS`. The last is only ever asked for: it is the first, seen from the other end."""
    origin, carrier, destination = flight.origin, flight.carrier, flight.destination
    return origin, paired(destination, 1), paired(carrier, 2), origin * 0, paired(origin, carrier), destination


class Traffic(NamedTuple):
    """Delays are clipped, so that one flight stuck overnight does not speak for its airport."""

    departures: EventSums
    arrivals: EventSums
    cancellations: EventSums
    overdue: EventSums
    planned: EventSums

    @classmethod
    def of(cls, flights: Flights) -> Self:
        groups, due, left = np.array(groups_of(flights)[:5]), flights.due, flights.left
        gone, cancelled = left < NEVER, flights.cancelled
        there = gone & (flights.landed < NEVER)
        known = np.maximum(left, flights.landed)[there]
        signs, leaves = flights.sign, np.where(cancelled, due, np.minimum(left, due + GIVEN_UP))
        return cls(
            EventSums.of(groups[:, gone], left[gone], signs[gone], [1, flights.dep_delay[gone].clip(-10, 120)]),
            EventSums.of(groups[:3, there], known, signs[there], [1, flights.arr_delay[there].clip(-30, 120)]),
            EventSums.of(groups[:3, cancelled], due[cancelled], signs[cancelled], [1]),
            EventSums.of_queue(groups, due + GRACE, leaves, signs),
            EventSums.of(groups[:2].reshape(1, -1), np.append(due, due + flights.block), np.tile(signs, 2), [1]),
        )


@compilable
def describe(traffic: Traffic, flight: Record, moment: int, row: Floats, at: int) -> int:
    groups, departures = groups_of(flight), traffic.departures
    outcomes, sizes, end = at + OUTCOMES_FROM, at + SIZES_FROM, at + RUSH_FROM
    for number, group in enumerate(groups):
        now = up_to(departures, group, moment)
        hour, hours, day = over(departures, now, HOUR), over(departures, now, 3 * HOUR), over(departures, now, DAY)
        overdue, waited = waiting(traffic.overdue, group, moment)
        flights = hours[0] + overdue + 5
        at = put(row, at, (mean_delay(hour), mean_delay(hours), mean_delay(day), overdue / flights, waited / flights))
        if number < 3:
            arrived, dropped = up_to(traffic.arrivals, group, moment), up_to(traffic.cancellations, group, moment)
            for span, left in ((3 * HOUR, hours[0]), (DAY, day[0])):
                cancelled, delay = (
                    over(traffic.cancellations, dropped, span)[0],
                    mean_delay(over(traffic.arrivals, arrived, span)),
                )
                outcomes = put(row, outcomes, (delay, cancelled / (left + cancelled + 10)))
        if number in SIZED:
            sizes = put(row, sizes, (np.log1p(day[0]),))
    end = put(row, end, _rush(traffic.planned, groups[0], flight.due + RUSH_AFTER, moment))
    return put(row, end, _rush(traffic.planned, groups[1], flight.due + flight.block + RUSH_AFTER, moment))


@compilable
def at_pushback(traffic: Traffic, flight: Record, moment: int, row: Floats, at: int) -> int:
    """The flights that left just before, with which this one shares the runway or the approach."""
    (here, there), moment, departures = groups_of(flight)[:2], min(flight.left, moment), traffic.departures
    now = up_to(departures, here, moment)
    queue, longer, day = over(departures, now, 20)[0], over(departures, now, 45)[0], over(departures, now, DAY)[0] + 20
    return put(row, at, (queue, queue / day, longer / day, recent(departures, there, moment, 45)[0]))


@compilable
def mean_delay(sums: Sums) -> float:
    return sums[1] / (sums[0] + 3)


@compilable
def _rush(planned: EventSums, group: int, end: int, moment: int) -> tuple[float, float]:
    """How many flights were planned around the same time on the latest day that is past, and their share of that day.

    Nothing says when a later schedule became known, so none is read.
    """
    then = up_to(planned, group, end + min((moment - end) // DAY, -1) * DAY)
    rush = over(planned, then, RUSH_BEFORE + RUSH_AFTER)[0]
    return rush, rush / (over(planned, then, DAY)[0] + 20)
