"""The chance of missing a connection. The onward flight may be late too, and both tend to be late on the same days."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import DAY, Floats, Record
from wayvane_models.delay.grades import Grades
from wayvane_models.delay.model import Model
from wayvane_models.delay.predict import Query, answers_of, grades_of
from wayvane_models.errors import InputError

DELAYS = np.concatenate([np.arange(-90, 180, 3), np.arange(180, DAY + 1, 20)]).astype(float)
SHARED_DAY, SHARED_AIRCRAFT = 0.15, 0.95
"""The correlation of the two flights' surprises, as normal scores; and that where they are one aircraft's."""
SCORES = np.linspace(-4.5, 4.5, 181)
MAX_GAP = 3 * DAY


class Connection(NamedTuple):
    inbound: Query
    outbound: Query
    transfer_minutes: int


def connections(
    model: Model, history: History, asked: Sequence[Connection], now: datetime, method: str | None = None
) -> list[dict[str, Any] | InputError]:
    """Each one's answer, or why there is none."""
    legs = []
    for of_event, queries in (
        (model.of_event("arrival"), [each.inbound for each in asked]),
        (model.of_event("departure"), [each.outbound for each in asked]),
    ):
        grades = grades_of(of_event, history, queries, now, method, np.tile(DELAYS, (len(asked), 1)))
        legs.append(_legs(grades, answers_of(of_event, history, queries, grades, method)))
    return [_answer(*pair, each.transfer_minutes) for *pair, each in zip(*legs, asked, strict=True)]  # type: ignore[call-arg]


class Leg(NamedTuple):
    flight: Record
    answer: dict[str, Any]
    scores: Floats
    """The normal score of each of `DELAYS`."""

    @property
    def cancellation(self) -> float:
        """A flight that lands elsewhere is as bad."""
        is_open = self.answer["status"] == "scheduled"
        return (
            self.answer["cancellation_probability"] if is_open else self.answer["status"] in ("cancelled", "diverted")
        )


def _legs(grades: Grades, answers: Sequence[dict[str, Any] | InputError]) -> list[Leg | InputError]:
    cases, scores = dict(zip(grades.rows.tolist(), range(len(grades.rows)), strict=True)), 1 - grades.over
    scores = np.interp(scores, _normal(), SCORES)
    return [
        answer
        if isinstance(answer, InputError)
        else Leg(grades.cases.flights.records[cases[row]], answer, scores[cases[row]])
        for row, answer in enumerate(answers)
    ]


def _answer(inbound: Leg | InputError, outbound: Leg | InputError, transfer: int) -> dict[str, Any] | InputError:
    if isinstance(inbound, InputError) or isinstance(outbound, InputError):
        name, error = ("inbound", inbound) if isinstance(inbound, InputError) else ("outbound", outbound)
        assert isinstance(error, InputError)
        return type(error)(f"{name}: {error}", **error.details)
    first, second = inbound.flight, outbound.flight
    if not 0 <= (gap := int(second["due"] - first["due"] - first["block"])) <= MAX_GAP:
        when = "before" if gap < 0 else f"over {MAX_GAP // DAY} days after"
        return InputError(f"The outbound flight is due to leave {when} the inbound one is due to arrive.")
    is_one_aircraft = (
        first["tail_number"] == second["tail_number"] != 0 and "aircraft" in outbound.answer["information"]
    )
    late = _too_late(inbound, outbound, gap - transfer, SHARED_AIRCRAFT if is_one_aircraft else SHARED_DAY)
    flies = (1 - inbound.cancellation) * (1 - outbound.cancellation)
    legs = {"inbound": inbound.answer, "outbound": outbound.answer}
    warnings = [f"{name}: {text}" for name, leg in legs.items() for text in leg.pop("warnings")]
    if first["destination"] != second["origin"]:
        warnings.append("The two flights use different airports, so `transfer_minutes` must cover the way between.")
    outbound.answer.pop("method")
    chances = {"miss_probability": round(1 - flies * (1 - late), 5), "miss_probability_if_both_fly": round(late, 5)}
    return (
        chances | {"spare_minutes": gap - transfer, "method": inbound.answer.pop("method"), "warnings": warnings} | legs
    )


def _too_late(inbound: Leg, outbound: Leg, spare: int, correlation: float) -> float:
    """That the arrival's delay exceeds the departure's by more than the spare minutes, under a Gaussian copula."""
    weights, arrived, left = np.exp(-(SCORES**2) / 2), inbound.answer["actual_delay"], outbound.answer["actual_delay"]
    needed = (np.interp(SCORES, inbound.scores, DELAYS) if arrived is None else np.full(len(SCORES), arrived)) - spare
    if left is not None:
        return float(np.average(needed > left + 0.5, weights=weights))
    correlation *= arrived is None
    too_soon = (np.interp(needed - 0.5, DELAYS, outbound.scores) - correlation * SCORES) / np.sqrt(1 - correlation**2)
    return float(np.average(np.interp(too_soon, SCORES, _normal()), weights=weights))


@cache
def _normal() -> Floats:
    return np.array([NormalDist().cdf(score) for score in SCORES])
