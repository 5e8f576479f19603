"""What requests and answers about fares have in common."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any

from pydantic import BaseModel, Field

from wayvane.errors import Invalid, Unknown
from wayvane.local_time import LocalTime
from wayvane.tasks.schemas import Clock, Day, Name, Question
from wayvane_models import fares
from wayvane_models.names import ECONOMY

Places = Name | Annotated[list[Name], Field(min_length=1, max_length=10)]
Nights = Annotated[int, Field(ge=0, le=999)]
Price = Annotated[float, Field(ge=0.01, le=1e12)]
DECISIVE = "stops nonstop adults passengers pax travellers travelers children trip_type round_trip 人数 经停"
BOOKED_ON = "booking_date booked_on date_booked purchase_date 预订日期 订票日期"
AS_OF = f"{BOOKED_ON} query_date search_date quote_date 查询日期"


class Search(Question):
    """Which offers are meant."""

    day_field = "as_of"

    origin: Places = Field(description="A place, a list of them, or a city such as BJS or 北京.")
    airline: Name | None = None
    flight_number: Name | None = Field(None, description="Without a flight, the answer is about the lowest fare.")
    departure_time: Clock | None = Field(None, description="Names a flight that has no number.")
    cabin: Name = ECONOMY
    currency: Name | None = Field(None, description="Needed where a route has fares in several.")
    max_stops: int | None = Field(None, ge=0, le=9, description="An offer that does not say does not match.")
    bags: int | None = Field(None, ge=0, le=9, description="At least so many checked bags are included.")
    seller: Name | None = None
    as_of: Day | None = Field(None, description="Nothing seen after this day is used. Default: today.")

    def search_for(self, destination: str | Sequence[str], nights: int | None) -> fares.Search:
        flight, offer = (
            (self.airline, self.flight_number, self.departure_time),
            (self.max_stops, self.bags, self.seller),
        )
        return fares.Search(self.origin, destination, *flight, self.cabin, nights, self.currency, *offer)


class FareQuestion(Search):
    destination: Places
    nights: Nights | None = Field(None, description="The length of stay of a return fare. Default: one-way.")
    return_date: Day | None = Field(None, description="In place of `nights`, with a `departure_date`.")

    def search(self) -> fares.Search:
        return self.search_for(self.destination, self._nights())

    def _nights(self) -> int | None:
        if self.return_date is None:
            return self.nights
        if (departure := getattr(self, "departure_date", None)) is None:
            raise Invalid("return_date goes with a departure_date. For a range of departures, give nights.")
        nights = (self.return_date - departure).days
        if nights < 0 or self.nights not in (None, nights):
            raise Invalid(f"return_date is {nights} nights after departure_date, which does not fit the request.")
        return nights


class Offer(BaseModel):
    """What the quote did not say is null."""

    origin: str
    destination: str
    airline: str | None
    flight_number: str | None = Field(description="Of a connection, all legs': LH941/LH778.")
    departure_time: str | None = Field(description="Of a flight that has no number.")
    stops: int | None
    bags: int | None
    seller: str | None


class Sighting(BaseModel):
    """Where a stored price comes from."""

    quoted_on: date | None = None
    quoted_at: LocalTime | None = Field(None, description="In the service's time zone, if the quote has a time.")
    offer: Offer | None = None
    implausible: bool = Field(False, description="Whether the price is too far from the route's others to be trusted.")


def flat_offer(fields: dict[str, Any]) -> dict[str, Any]:
    """For a table: with a column for each field of the offer."""
    offer = fields.get("offer") or dict.fromkeys(Offer.model_fields)
    others = {name: value for name, value in fields.items() if name != "offer"}
    return others | {f"offer_{name}": value for name, value in offer.items()}


class NoHistory(Unknown):
    code, title = "no-history", "No such fares are stored"
