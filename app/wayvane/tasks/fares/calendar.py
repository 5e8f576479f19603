"""`/fares/calendar`."""

from datetime import date, timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from wayvane.errors import Invalid
from wayvane.tasks.fares.models import FareContext
from wayvane.tasks.fares.schemas import AS_OF, DECISIVE, Nights, NoHistory, Places, Search, Sighting, flat_offer
from wayvane.tasks.replies import one_by_one
from wayvane.tasks.schemas import Answer, Day, as_list
from wayvane.tasks.task import Endpoint
from wayvane_models import fares


class CalendarRequest(Search):
    destination: Places | None = Field(None, description="Default: everywhere that has fares from the origin.")
    departure_from: Day
    departure_to: Day
    nights: Annotated[list[Nights], Field(min_length=1, max_length=60), BeforeValidator(as_list)] | None = Field(
        None, description="The lengths of stay of return fares. Default: one-way."
    )


class Cell(Sighting):
    destination: str
    departure_date: date
    nights: int | None
    currency: str
    price: float
    price_level: fares.PriceLevel | None


class CalendarAnswer(Answer):
    as_of: date
    cells: list[Cell] = Field(description="Only those with a price.")
    cheapest: Cell | None = Field(description="Null if the cells are in several currencies.")


def answer(question: CalendarRequest, context: FareContext) -> dict[str, Any]:
    if question.method:
        raise Invalid("The calendar shows stored prices, and takes no method.")
    search, days = (
        question.search_for(question.destination or (), None),
        (question.departure_from, question.departure_to),
    )
    found = fares.calendar(context.history, search, question.day(context.now), *days, question.nights or (None,))
    return found | {"model": context.without_model().stamp("quotes")}


def size(question: CalendarRequest, history: fares.History) -> int:
    routes = 1 if question.destination else max(map(len, history.by_origin.values()), default=1)
    days = min(max((question.departure_to - question.departure_from).days + 1, 1), fares.MAX_DEPARTURE)
    return 350 * min(routes * len(question.nights or (None,)) * max(days, 30), fares.MAX_CELLS)


def example(today: date) -> dict[str, Any]:
    return {"origin": "PEK", "departure_from": str(today + timedelta(7)), "departure_to": str(today + timedelta(13))}


ENDPOINT = Endpoint(
    "calendar",
    "/fares/calendar",
    "Today's lowest fares, by destination, departure and stay",
    CalendarRequest,
    CalendarAnswer,
    one_by_one(answer, NoHistory),
    lambda answer: [flat_offer(cell) for cell in answer["cells"]] or [{}],
    example,
    size,
    aliases={"as_of": AS_OF},
    decisive=f"{DECISIVE} return_date departure_date",
    get=True,
    cached=True,
)
