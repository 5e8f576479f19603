"""What an answer says about its own footing: the information that it had, and its warnings."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from wayvane_models.delay.cases import DAY_STAGE_LEAD
from wayvane_models.delay.flights import AIRCRAFT_NOTICE
from wayvane_models.delay.grading import CANCELLED, DIVERTED, LANDED, SCHEDULED, Grades
from wayvane_models.delay.units import Columns, Mask

EARLIER = "The forecast is the last one from before it was to leave; `lead_minutes` or `as_of` gives an earlier one."


def information(grades: Grades) -> list[tuple[str, ...]]:
    return _that_hold({"schedule": np.ones(len(grades.rows), bool)} | grades.forecast.used)


def warnings(grades: Grades, asked: Columns) -> list[tuple[str, ...]]:
    cases, status, flights = grades.cases, grades.status, grades.cases.flights
    near = flights.due - cases.moment <= DAY_STAGE_LEAD
    expected = np.where(status == SCHEDULED, flights.due, flights.left + flights.block)
    return _that_hold(
        {
            f"This flight had landed: `actual_delay` is its outcome. {EARLIER}": status == LANDED,
            f"This flight had been diverted. {EARLIER}": status == DIVERTED,
            f"This flight had been cancelled. {EARLIER}": status == CANCELLED,
            "The live feed has stopped: many flights were due, and none has news. "
            "The forecast falls back to the schedule.": cases.stopped,
            "No news of any flight is stored for the day before, so the forecast rests on the schedule.": near
            & ~cases.live
            & ~cases.stopped,
            "There is no news of what became of this flight. The forecast stands at `lead_minutes`.": (status < LANDED)
            & (grades.as_of > expected)
            & ~cases.watched,
            "`tail_number` was not used: an aircraft counts as known 3 hours before departure.": (
                (asked["tail_number"][grades.rows] != 0) & (grades.as_of < flights.due - AIRCRAFT_NOTICE)
            ),
            "`dep_delay` was not used: it puts the pushback after `as_of`.": (
                ~np.isnan(asked["dep_delay"][grades.rows]) & (status == SCHEDULED)
            ),
            "An airport's time zone is not known. It is taken to be that of the other end, or UTC.": flights.unlisted,
            "Training had too few flights for this lead, so `prior` answers.": grades.forecast.fell_back,
        }
    )


def _that_hold(conditions: Mapping[str, Mask]) -> list[tuple[str, ...]]:
    """For each flight, the texts whose condition holds. Flights differ in few ways, so each way is spelled once."""
    texts = tuple(conditions)
    ways = (1 << np.arange(len(texts))) @ np.array([*conditions.values()])
    spelled = _spellings(texts)
    return [spelled[way] for way in ways.tolist()]


@cache
def _spellings(texts: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [tuple(text for bit, text in enumerate(texts) if way >> bit & 1) for way in range(1 << len(texts))]
