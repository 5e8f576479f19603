"""`/fares/predict`."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, Field

from wayvane.errors import Invalid
from wayvane.tasks.fares.models import FareContext, models_of
from wayvane.tasks.fares.schemas import AS_OF, DECISIVE, FareQuestion, NoHistory, Offer, Sighting, flat_offer
from wayvane.tasks.replies import by_method
from wayvane.tasks.schemas import Answer, Day
from wayvane.tasks.task import Endpoint, Reply
from wayvane_models import fares


class FaresRequest(FareQuestion):
    departure_from: Day | None = Field(None, description="Default: the day after `as_of`.")
    departure_to: Day | None = Field(None, description="Default: a week of departures. At most a year ahead.")
    departure_date: Day | None = Field(None, description="One departure, in place of a range.")
    horizon_days: int = Field(7, ge=1, le=fares.HORIZON)


class DayForecast(BaseModel):
    date: date
    p10: float
    p50: float
    p90: float


class Lowest(BaseModel):
    price: float
    date: date


class Departure(Sighting):
    departure_date: date
    available: bool
    reason: Literal["gone", "no recent quote"] | None = Field(None, description="Why it is not available.")
    current_price: float | None = None
    lowest: Lowest | None = Field(None, description="The lowest p50 of `days`, and its first day.")
    today_is_cheapest: bool | None = Field(None, description="Whether no p50 is below `current_price`.")
    days: list[DayForecast] | None = None


class CheapestToday(BaseModel):
    price: float
    departure_date: date
    offer: Offer


class Cheapest(CheapestToday, Lowest):
    pass


class FaresAnswer(Answer):
    currency: str
    as_of: date
    departures: list[Departure]
    cheapest: Cheapest | None = Field(description="The departure with the lowest `lowest`.")
    cheapest_today: CheapestToday | None = Field(description="The departure with the lowest `current_price`.")
    today_is_cheapest: bool | None = Field(description="Whether `cheapest_today` costs no more than `cheapest`.")


def respond(questions: Sequence[FaresRequest], context: FareContext) -> list[Reply]:
    def query(q: FaresRequest) -> fares.Query:
        if q.departure_date and (q.departure_from or q.departure_to):
            raise Invalid("Give either departure_date, or departure_from and departure_to.")
        departures = q.departure_date or q.departure_from, q.departure_date or q.departure_to
        return fares.Query(q.search(), q.day(context.now), *departures, q.horizon_days)

    predict = partial(fares.predict, models_of(context).forecasts, context.history)
    return by_method(questions, context, predict, query, NoHistory)


def rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    shown = ("departure_date", "available", "current_price", "quoted_on")
    return [
        flat_offer(
            {name: departure.get(name) for name in shown}
            | day
            | {"currency": answer["currency"]}
            | {name: departure.get(name) for name in ("today_is_cheapest", "implausible", "offer")}
        )
        for departure in answer["departures"]
        for day in departure.get("days") or [dict.fromkeys(DayForecast.model_fields)]
    ]


def size(question: FaresRequest, history: object) -> int:
    departures = 1 if question.departure_date else 7
    if question.departure_to:
        first = question.departure_from or question.as_of or date.today()
        departures = min(max((question.departure_to - first).days + 1, 1), fares.MAX_DEPARTURE)
    return departures * (350 + 60 * question.horizon_days)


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
