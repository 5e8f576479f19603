"""How this flight, and flights like it, have left in the last two weeks. It needs no arrivals, as a board has none."""

from typing import Any, NamedTuple, Self

from numpy.typing import ArrayLike

from wayvane_models.core.features import Feature
from wayvane_models.delay.data.flights import LATE, Flights
from wayvane_models.delay.data.sums import EventSums, recent
from wayvane_models.delay.data.timeline import paired
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Record, put
from wayvane_models.delay.features.performance import SPAN
from wayvane_models.runtime.compiled import compilable

GROUPS = ("carrier", "carrier_hour", "origin_hour", "route", "flight")
FEATURES = (
    *(
        Feature(f"record.{group}_left_{what}", monotone=1, shared=group != "flight")
        for group in GROUPS
        for what in ("late", "by")
    ),
    *(Feature(f"record.{group}_left_lately", monotone=1, shared=group != "flight") for group in ("carrier", "flight")),
)


@compilable
def _groups(flight: Flights | Record) -> tuple[Any, ...]:
    carrier, hour = paired(flight.origin, flight.carrier), paired(flight.origin, flight.sched_dep // HOUR)
    return carrier, paired(carrier, flight.band), hour, flight.route, flight.service


class Punctuality(NamedTuple):
    departures: EventSums

    @classmethod
    def of(cls, flights: Flights) -> Self:
        gone = flights[flights.left < NEVER]
        outcomes: list[ArrayLike] = [1, gone.dep_delay >= LATE, gone.dep_delay.clip(-10, 120)]
        return cls(EventSums.of(_groups(gone), -(-gone.left // HOUR) * HOUR, gone.sign, outcomes))


@compilable
def describe(punctuality: Punctuality, flight: Record, moment: int, row: Floats, at: int) -> int:
    """A few outcomes are drawn toward those of the carrier at this airport."""
    groups, usual_late, usual_delay = _groups(flight), 0.2, 10.0
    for number, group in enumerate(groups):
        count, late, delay = recent(punctuality.departures, group, moment, SPAN)[:3]
        late, delay = (late + 6 * usual_late) / (count + 6), (delay + 6 * usual_delay) / (count + 6)
        usual_late, usual_delay = (usual_late, usual_delay) if number else (late, delay)
        at = put(row, at, (late, delay))
    for group in (groups[0], groups[-1]):
        count, _, delay = recent(punctuality.departures, group, moment, 4 * DAY)[:3]
        at = put(row, at, ((delay + 3 * usual_delay) / (count + 3),))
    return at
