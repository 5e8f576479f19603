"""`/fares/predict`."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from wayvane.errors import Invalid, Problem
from wayvane.tasks.fares.models import FareContext
from wayvane.tasks.fares.selection import AS_OF, DECISIVE, FareQuestion, Selection, as_of_number, select
from wayvane.tasks.replies import check_method
from wayvane.tasks.schemas import Answer, Day
from wayvane.tasks.task import Endpoint, Reply
from wayvane_models.fares.data.cases import HORIZON, Cases
from wayvane_models.fares.data.history import date_of, day_number
from wayvane_models.fares.data.keys import NEXT_DEPARTURE, day_of, key_of
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.fares.model import METHODS

FURTHEST_DEPARTURE = 370


class FaresRequest(FareQuestion):
    departure_from: Day | None = Field(None, description="Default: the day after `as_of`.")
    departure_to: Day | None = Field(None, description="Default: a week of departures. At most a year ahead.")
    departure_date: Day | None = Field(None, description="One departure, in place of a range.")
    horizon_days: int = Field(7, ge=1, le=HORIZON)


class DayForecast(BaseModel):
    date: date
    p10: float
    p50: float
    p90: float


class Lowest(BaseModel):
    price: float
    date: date


class Departure(BaseModel):
    departure_date: date
    available: bool
    reason: Literal["gone", "no recent quote"] | None = Field(None, description="Why it is not available.")
    current_price: float | None = None
    quoted_on: date | None = None
    lowest: Lowest | None = Field(None, description="The lowest p50 of `days`, and its first day.")
    days: list[DayForecast] | None = None


class Cheapest(Lowest):
    departure_date: date


class FaresAnswer(Answer):
    currency: str
    as_of: date
    departures: list[Departure]
    cheapest: Cheapest | None = Field(description="The departure with the lowest `lowest`.")


class Plan(NamedTuple):
    place: int
    selection: Selection
    as_of: int
    departures: range
    horizon: int


def respond(questions: Sequence[FaresRequest], context: FareContext) -> list[Reply]:
    context.trained()
    replies: dict[int, Reply] = {}
    groups: dict[tuple[Quotes, str], list[Plan]] = defaultdict(list)
    for place, question in enumerate(questions):
        try:
            as_of, method = as_of_number(question, context.now), _method(question, context)
            departures, selection = _departures(question, as_of), select(question, context.history, as_of)
            groups[selection.quotes, method].append(Plan(place, selection, as_of, departures, question.horizon_days))
        except Problem as problem:
            replies[place] = problem
    for (quotes, method), plans in groups.items():
        replies |= _answers(quotes, method, plans, context)
    return [replies[place] for place in range(len(questions))]


def _method(question: FaresRequest, context: FareContext) -> str:
    forecaster = context.trained().forecaster
    method = question.method or forecaster.default
    check_method(method, list(METHODS))
    if method not in forecaster.methods:
        raise Invalid(f"The live version has no {method}. Train it with `wayvane train fares --method {method}`.")
    return method


def _departures(question: FaresRequest, as_of: int) -> range:
    if question.departure_date and (question.departure_from or question.departure_to):
        raise Invalid("Give either departure_date, or departure_from and departure_to.")
    start, end = question.departure_date or question.departure_from, question.departure_date or question.departure_to
    first = day_number(start) if start else as_of + 1
    last = day_number(end) if end else min(first + 6, max(first, as_of + FURTHEST_DEPARTURE))
    if not as_of <= first <= last <= as_of + FURTHEST_DEPARTURE:
        raise Invalid(
            f"The departures, {date_of(first)} to {date_of(last)}, must be in order and within {FURTHEST_DEPARTURE} "
            f"days from as_of, {date_of(as_of)}."
        )
    return range(first, last + 1)


def _answers(quotes: Quotes, method: str, plans: list[Plan], context: FareContext) -> dict[int, Reply]:
    """Forecasts all departures of all plans in one go, and deals the days out again."""
    firsts = [key_of(plan.selection.series, plan.departures[0], plan.as_of) for plan in plans]
    owner, offset = _spread(np.array([len(plan.departures) for plan in plans]))
    keys = np.array(firsts)[owner] + offset * NEXT_DEPARTURE
    records = quotes.find(keys)
    prices, quoted = quotes.price[records], day_of(quotes.keys[records])
    leads = np.array([plan.departures[0] - plan.as_of for plan in plans])[owner] + offset
    counts = np.minimum(leads, np.array([plan.horizon for plan in plans])[owner]) * (prices > 0)
    start, step = _spread(counts)
    cases = Cases.of_records(quotes, records[start], (day_of(keys) - quoted)[start] + step + 1)
    low, middle, high = context.trained().forecaster.forecast(cases, method).T.tolist()
    dates = list(map(date_of, (day_of(cases.keys) + cases.ahead).tolist()))
    days = [{"date": d, "p10": a, "p50": b, "p90": c} for d, a, b, c in zip(dates, low, middle, high, strict=True)]
    uncovered = set(owner[start[~METHODS[method].covers(cases)]].tolist())

    found = zip(
        records.tolist(), prices.tolist(), quoted.tolist(), counts.tolist(), counts.cumsum().tolist(), strict=True
    )
    answers: dict[int, Reply] = {}
    for number, (place, selection, as_of, asked, _) in enumerate(plans):
        departures: list[dict[str, Any]] = []
        cheapest, oldest = None, selection.last_quoted
        for day, (record, price, quoted_on, count, end) in zip(asked, found, strict=False):
            if not price > 0:
                reason = "gone" if record else "no recent quote"
                departures.append({"departure_date": date_of(day), "available": False, "reason": reason})
                continue
            first, lowest, oldest = end - count, None, min(oldest, quoted_on)
            if count:
                least = min(middle[first:end])
                lowest = {"price": least, "date": dates[middle.index(least, first)]}
                if cheapest is None or least < cheapest["price"]:
                    cheapest = lowest | {"departure_date": date_of(day)}
            departures.append(
                {
                    "departure_date": date_of(day),
                    "available": True,
                    "current_price": price,
                    "quoted_on": date_of(quoted_on),
                    "lowest": lowest,
                    "days": days[first:end],
                }
            )
        warnings = selection.staleness(oldest, as_of)
        if number in uncovered:
            warnings.append(f"{method} covers only {METHODS[method].scope}; the default method answered the rest.")
        answers[place] = {
            "currency": selection.currency,
            "as_of": date_of(as_of),
            "departures": departures,
            "cheapest": cheapest,
            "warnings": warnings,
            "model": context.stamp(method),
        }
    return answers


def _spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For counts of 2 and 1: the owners 0, 0, 1, and the places 0, 1, 0 within them."""
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner]


def rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    shown = ("departure_date", "available", "current_price", "quoted_on")
    return [
        {name: departure.get(name) for name in shown} | day | {"currency": answer["currency"]}
        for departure in answer["departures"]
        for day in departure.get("days") or [dict.fromkeys(DayForecast.model_fields)]
    ]


def size(question: FaresRequest, history: object) -> int:
    departures = 1 if question.departure_date else 7
    if question.departure_to:
        first = question.departure_from or question.as_of or date.today()
        departures = min(max((question.departure_to - first).days + 1, 1), FURTHEST_DEPARTURE)
    return departures * (150 + 60 * question.horizon_days)


def example(today: date) -> dict[str, Any]:
    flight = {"origin": "PEK", "destination": "SHA", "flight_number": "CA1831"}
    return flight | {"departure_date": str(today + timedelta(10)), "horizon_days": 3}


ENDPOINT = Endpoint(
    "fares",
    "/fares/predict",
    "Forecast fares",
    FaresRequest,
    FaresAnswer,
    respond,
    rows,
    example,
    size,
    aliases={"as_of": AS_OF, "horizon_days": "horizon", "nights": "length_of_stay"},
    decisive=DECISIVE,
    get=True,
    cached=True,
)
