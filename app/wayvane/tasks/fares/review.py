"""`/fares/review`."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel, Field

from wayvane.tasks.fares.models import FareContext, models_of
from wayvane.tasks.fares.schemas import BOOKED_ON, DECISIVE, FareQuestion, NoHistory, Price
from wayvane.tasks.replies import by_method
from wayvane.tasks.schemas import Answer, Day
from wayvane.tasks.task import Endpoint, Reply, Rows
from wayvane_models import advice, fares

HINDSIGHT = "The model was trained on later days than this booking's, so its advice has some hindsight."
SUMMED = ("price", "overpaid", "advice_saving")


class ReviewRequest(FareQuestion):
    day_field = "booked_on"

    departure_date: Day
    booked_on: Day
    price: Price = Field(description="What was paid, for one adult.")
    caution: advice.Caution = "normal"


class Comparison(BaseModel):
    price: float
    currency: str
    price_level: fares.PriceLevel | None
    percentile: int | None = Field(description="Among this route's prices at that lead, as known on `booked_on`.")
    typical_range: tuple[float, float] | None
    lowest_later: float | None = Field(description="Null if no later day has a quote.")
    lowest_later_on: date | None
    overpaid: float | None = Field(description="Above `lowest_later`, or 0.")


class ReviewAnswer(Comparison, Answer):
    advice_then: Literal["buy", "wait"]
    advice_outcome: Literal["bought", "waiting", "gone", "unknown"] = Field(
        description="Of asking again on every day with a quote. A flight that is gone counts as a quarter dearer."
    )
    advised_on: date | None
    advised_price: float | None
    advice_saving: float | None = Field(description="Negative if following the advice would have cost more.")


def respond(questions: Sequence[ReviewRequest], context: FareContext) -> list[Reply]:
    def booking(q: ReviewRequest) -> advice.Booking:
        as_of = q.as_of or context.now.date()
        return advice.Booking(q.search(), q.departure_date, q.booked_on, q.price, as_of, q.caution)

    review = partial(advice.review, models_of(context).advice, context.history)
    replies = by_method(questions, context, review, booking, NoHistory)
    for question, reply in zip(questions, replies, strict=True):
        if isinstance(reply, dict) and str(question.booked_on) < (context.trained_through or ""):
            reply["warnings"].append(HINDSIGHT)
    return replies


def reads(questions: Sequence[ReviewRequest], today: date) -> Rows:
    first = min(each.booked_on for each in questions) - timedelta(fares.LOOKBACK)
    last = max(min(each.departure_date, each.booked_on + timedelta(fares.MAX_DEPARTURE)) for each in questions)
    places = {
        end: {place for each in questions for place in fares.possible_places(getattr(each, end))}
        for end in ("origin", "destination")
    }
    return Rows(first, last, places)


def rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    low, high = answer["typical_range"] or (None, None)
    plain = {name: value for name, value in answer.items() if name not in ("typical_range", "warnings", "model")}
    return [plain | {"typical_low": low, "typical_high": high}]


def totals(answers: pl.DataFrame) -> pl.DataFrame:
    """A row for each currency."""
    sums = answers.group_by("currency").agg(pl.col(SUMMED).cast(pl.Float64).sum().round(2), pl.len()).sort("currency")
    words = "Total of {} bookings in {}: {} paid, {} above the lowest later prices; the advice would have saved {}."
    return sums.with_columns(total=pl.format(words, "len", "currency", *SUMMED)).drop("len")


def example(today: date) -> dict[str, Any]:
    flight = {"origin": "PEK", "destination": "SHA", "flight_number": "CA1831", "price": 1400}
    return flight | {"departure_date": str(today - timedelta(1)), "booked_on": str(today - timedelta(30))}


ENDPOINT = Endpoint(
    "review",
    "/fares/review",
    "Did I pay too much?",
    ReviewRequest,
    ReviewAnswer,
    respond,
    rows,
    example,
    size=lambda question, history: 8000,  # by its work, which may be weeks of advice
    file=True,
    aliases={"booked_on": BOOKED_ON, "nights": "length_of_stay", "price": "price_paid paid amount"},
    decisive=DECISIVE,
    get=True,
    cached=True,
    reads=reads,
    totals=totals,
)
