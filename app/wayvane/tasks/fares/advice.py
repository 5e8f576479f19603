"""`/fares/advice`."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any

from wayvane.tasks.fares.advice_schemas import AdviceAnswer, AdviceRequest
from wayvane.tasks.fares.models import FareContext, models_of
from wayvane.tasks.fares.schemas import AS_OF, DECISIVE, NoHistory, flat_offer
from wayvane.tasks.replies import by_method
from wayvane.tasks.task import Endpoint, Reply
from wayvane_models import advice

NESTED = ("typical_range", "price_history", "cheaper_departures", "track_record", "reason_values", "warnings", "model")


def respond(questions: Sequence[AdviceRequest], context: FareContext) -> list[Reply]:
    def query(q: AdviceRequest) -> advice.Query:
        days = q.day(context.now), q.departure_date, q.buy_by
        return advice.Query(q.search(), *days, q.price, q.caution, q.flex_days, q.language or "en")

    predict = partial(advice.predict, models_of(context).advice, context.history)
    return by_method(questions, context, predict, query, NoHistory)


def rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    low, high = answer["typical_range"] or (None, None)
    cheapest: dict[str, Any] = next(iter(answer["cheaper_departures"]), {})
    plain = {name: value for name, value in answer.items() if name not in NESTED}
    cheaper = {"cheaper_departure": cheapest.get("departure_date"), "cheaper_price": cheapest.get("price")}
    return [flat_offer(plain) | {"typical_low": low, "typical_high": high} | cheaper]


def example(today: date) -> dict[str, Any]:
    flight = {"origin": "PEK", "destination": "SHA", "flight_number": "CA1831"}
    return flight | {"departure_date": str(today + timedelta(40)), "flex_days": 2}


ENDPOINT = Endpoint(
    "advice",
    "/fares/advice",
    "Buy or wait",
    AdviceRequest,
    AdviceAnswer,
    respond,
    rows,
    example,
    size=lambda question, history: 2500,
    file=True,
    aliases={"as_of": AS_OF, "buy_by": "deadline book_by", "nights": "length_of_stay", "price": "price_paid paid"},
    decisive=DECISIVE,
    get=True,
    cached=True,
)
