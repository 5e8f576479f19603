"""From the flights that someone asks about to their grades."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from wayvane_models.delay.data.cases import DAY_STAGE_LEAD, VIEW, Cases, look
from wayvane_models.delay.data.feed import Feed
from wayvane_models.delay.data.flights import AIRCRAFT_NOTICE, NO_CLOCK, Flights, as_departures
from wayvane_models.delay.data.history import STORED, History
from wayvane_models.delay.data.timeline import Timeline
from wayvane_models.delay.data.units import Floats, Ints, Mask, Record, RecordArray, Records
from wayvane_models.delay.features.target_encoding import is_unseen
from wayvane_models.delay.forecasts import GRADES, bits
from wayvane_models.delay.model import Model
from wayvane_models.runtime.compiled import compilable, compiled

STATUSES = ("scheduled", "departed", "landed", "diverted", "cancelled")
SCHEDULED, DEPARTED, LANDED, DIVERTED, CANCELLED = range(len(STATUSES))
CAVEATS = (
    *STATUSES[LANDED:],
    *("feed stopped", "no news", "lost", "aircraft too early", "pushback too late", "unlisted"),
    *("left", "unseen", "hindsight", "fell back"),
)
UNSEEN = CAVEATS.index("unseen")
SHOWN = {
    "grade": "i8",
    **{f"probability_{grade}": "f8" for grade in range(GRADES)},
    **dict.fromkeys(("late_probability", "cancellation_probability"), "f8"),
    **dict.fromkeys(("median_delay", "p90_delay", "status"), "i8"),
    "actual_delay": "f8",
    "lead_minutes": "i8",
    "feed_stopped": "?",
}
GRADE = np.dtype([*SHOWN.items(), ("fell_back", "?"), ("information", "i8"), ("caveats", "i8")], align=True)
"""The last two have a bit for each of `INFORMATION` and of `CAVEATS`."""
WORTH_SORTING = 100


@dataclass(frozen=True)
class Grades:
    rows: Ints
    """Which of the flights asked are graded here. The others lack a schedule, and fit no single stored leg."""
    cases: Cases
    records: Records
    """Of `GRADE`."""
    over: Floats
    """The chances of the delays that were asked about."""

    @classmethod
    def of(
        cls,
        model: Model,
        history: History,
        asked: Records,
        when: Ints,
        is_lead: Mask,
        method: str,
        delays: Floats | None = None,
    ) -> Self:
        """`when` is a moment or, where `is_lead`, a number of minutes before the scheduled departure."""
        completed, outcomes = history.complete(asked)
        rows = (outcomes * (completed["sched_arr" if model.event == "arrival" else "sched_dep"] != NO_CLOCK)).nonzero()[
            0
        ]
        if len(rows) >= WORTH_SORTING:  # flights that are near in time read the same parts of the history
            rows = rows[np.lexsort((completed["sched_dep"][rows], completed["flight_date"][rows]))]
        flights, views, grades = Flights.of(completed.take(rows)), np.empty(len(rows), VIEW), np.empty(len(rows), GRADE)
        if model.event == "departure":
            as_departures(flights.records)
        _situate(
            history.feed, history.announcements, asked, outcomes, when, is_lead, rows, flights.records, views, grades
        )
        _doubt(model.encoding.keys, model.through, model.encoding.as_learnt(flights).records, views, grades)
        cases, over = Cases(flights, RecordArray(views)), np.empty((len(rows), 0)) if delays is None else delays[rows]
        _show(model.forecast(history, cases, method, over).records, grades)
        return cls(rows, cases, grades, over)

    def table(self) -> pl.DataFrame:
        table = pl.DataFrame({name: self.records[name] for name in SHOWN}, nan_to_null=True)
        return table.with_columns(status=pl.Series(STATUSES).gather(self.records["status"]))


@compiled
def _situate(
    feed: Feed,
    announcements: Timeline,
    asked: Records,
    outcomes: Ints,
    when: Ints,
    is_lead: Mask,
    rows: Ints,
    flights: Records,
    views: Records,
    grades: Records,
) -> None:
    """Fills in the views, and all of the grades that needs no model."""
    for case, row in enumerate(rows):
        flight, view, grade = flights[case], views[case], grades[case]
        as_of = flight.due - when[row] if is_lead[row] else when[row]
        over = flight.settled <= as_of
        # A flight that is over gets the last forecast before it left, so that no outcome passes for a forecast.
        look(
            feed,
            announcements,
            flight,
            min(flight.due, flight.left) - 1 if over else as_of,
            outcomes[row] == STORED,
            view,
        )
        ending = CANCELLED if flight.cancelled else LANDED if flight.landed <= as_of else DIVERTED
        grade.actual_delay = _rounded(flight.arr_delay, 100) if over and ending == LANDED else np.nan
        ending = DEPARTED if flight.is_departure and ending == LANDED else ending
        grade.status = ending if over else DEPARTED if flight.left <= as_of else SCHEDULED
        grade.lead_minutes, grade.feed_stopped = flight.due - view.moment, view.stopped
        grade.caveats = _caveats(asked[row], flight, view, grade.status, as_of)


@compilable
def _caveats(asked: Record, flight: Record, view: Record, status: int, as_of: int) -> int:
    """In the order of `CAVEATS`."""
    expected = flight.due if status == SCHEDULED else flight.left + flight.block
    return bits(
        (
            status == LANDED,
            status == DIVERTED,
            status == CANCELLED,
            view.stopped,
            flight.due - view.moment <= DAY_STAGE_LEAD and not view.live and not view.stopped,
            status < LANDED and flight.settled > as_of > expected and not view.watched,
            asked.tail_number != 0 and as_of < flight.due - AIRCRAFT_NOTICE,
            not np.isnan(asked.dep_delay) and status == SCHEDULED,
            flight.unlisted,
            status == DEPARTED and flight.is_departure,
        )
    )


@compiled
def _doubt(keys: Ints, through: int, flights: Records, views: Records, grades: Records) -> None:
    for case, flight in enumerate(flights):
        has_seen_it = views[case].as_of < through and flight.due <= through
        grades[case].caveats |= bits((is_unseen(keys, flight), has_seen_it)) << UNSEEN


@compiled
def _show(forecasts: Records, grades: Records) -> None:
    for case, forecast in enumerate(forecasts):
        grade, chances = grades[case], forecast.probabilities
        grade.grade = 0
        for number in range(GRADES):
            grade.grade = number if chances[number] > chances[grade.grade] else grade.grade
        grade.probability_0, grade.probability_1 = _shown(chances[0]), _shown(chances[1])
        grade.probability_2, grade.probability_3 = _shown(chances[2]), _shown(chances[3])
        grade.probability_4, grade.late_probability = _shown(chances[4]), _shown(forecast.late)
        grade.cancellation_probability = _shown(forecast.cancellation)
        grade.median_delay, grade.p90_delay = forecast.median, forecast.p90
        grade.information, grade.fell_back = forecast.information, forecast.fell_back
        grade.caveats |= forecast.fell_back << len(CAVEATS) - 1


@compilable
def _shown(chance: float) -> float:
    return _rounded(chance, 100_000)


@compilable
def _rounded(value: Any, parts: int) -> float:
    return np.rint(np.float64(value) * parts) / parts
