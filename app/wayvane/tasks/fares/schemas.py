"""What requests about fares have in common."""

from typing import Annotated

from pydantic import Field

from wayvane.errors import Invalid, Unknown
from wayvane.tasks.schemas import Clock, Day, Name, Question
from wayvane_models import fares
from wayvane_models.names import ECONOMY

Places = Name | Annotated[list[Name], Field(min_length=1, max_length=10)]
DECISIVE = (
    "stops max_stops nonstop bags checked_bags baggage seller adults "
    "passengers pax travellers travelers children trip_type round_trip 人数 经停 行李"
)
AS_OF = "booking_date booked_on date_booked purchase_date query_date search_date quote_date 预订日期 订票日期 查询日期"


class FareQuestion(Question):
    day_field = "as_of"

    origin: Places = Field(description="A place, a list of them, or a city code such as BJS.")
    destination: Places
    airline: Name | None = None
    flight_number: Name | None = Field(None, description="Without a flight, the answer is about the lowest fare.")
    departure_time: Clock | None = Field(None, description="Names a flight that has no number.")
    cabin: Name = ECONOMY
    nights: int | None = Field(None, ge=0, le=999, description="The length of stay of a return fare. Default: one-way.")
    return_date: Day | None = Field(None, description="In place of `nights`, with a `departure_date`.")
    currency: Name | None = Field(None, description="Needed where a route has fares in several.")
    as_of: Day | None = Field(None, description="Nothing seen after this day is used. Default: today.")

    def search(self) -> fares.Search:
        flight = self.airline, self.flight_number, self.departure_time
        return fares.Search(self.origin, self.destination, *flight, self.cabin, self._nights(), self.currency)

    def _nights(self) -> int | None:
        if self.return_date is None:
            return self.nights
        if (departure := getattr(self, "departure_date", None)) is None:
            raise Invalid("return_date goes with a departure_date. For a range of departures, give nights.")
        nights = (self.return_date - departure).days
        if nights < 0 or self.nights not in (None, nights):
            raise Invalid(f"return_date is {nights} nights after departure_date, which does not fit the request.")
        return nights


class NoHistory(Unknown):
    code, title = "no-history", "No such fares are stored"
