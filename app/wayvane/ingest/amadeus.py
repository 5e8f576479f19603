"""The answers of Amadeus's Flight Offers Search, as rows of fares."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from wayvane_models.names import LEGS, THEN, city_of

MARK = re.compile(r'"type"\s*:\s*"flight-offer"')
OFFER_ID = "amadeus_offer"


class Part(msgspec.Struct, rename="camel", kw_only=True):
    pass


class EndPoint(Part):
    iata_code: str
    at: str = ""


class Segment(Part):
    departure: EndPoint
    arrival: EndPoint
    carrier_code: str
    number: str
    number_of_stops: int = 0


class Itinerary(Part):
    segments: list[Segment]

    def __post_init__(self) -> None:
        if not self.segments:
            raise ValueError("An itinerary has no segments")

    @property
    def stops(self) -> int:
        return sum(1 + segment.number_of_stops for segment in self.segments) - 1


class Price(Part):
    currency: str | None = None
    total: float | None = None
    grand_total: float | None = None


class Bags(Part):
    quantity: int | None = None
    weight: float | None = None

    @property
    def count(self) -> int | None:
        """An allowance by weight is one bag."""
        return self.quantity if self.quantity is not None or self.weight is None else int(self.weight > 0)


class FareDetails(Part):
    cabin: str = ""
    included_checked_bags: Bags = msgspec.field(default_factory=Bags)


class TravelerPricing(Part):
    traveler_type: str = "ADULT"
    price: Price = msgspec.field(default_factory=Price)
    fare_details_by_segment: list[FareDetails] = []


class FlightOffer(Part):
    itineraries: list[Itinerary]
    price: Price
    id: str = ""
    traveler_pricings: list[TravelerPricing] = []

    def __post_init__(self) -> None:
        if not self.itineraries:
            raise ValueError("An offer has no itineraries")


def rows_of(document: bytes) -> Iterator[dict[str, Any]]:
    """Of an answer, a list of answers or offers, or one offer. A log's own fields beside `data` stay with each row."""
    yield from _rows(msgspec.json.decode(document), {})


def _rows(found: Any, around: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if isinstance(found, list):
        for each in found:
            yield from _rows(each, around)
    elif isinstance(found, dict) and "itineraries" in found:
        yield (
            around
            | _plain(found, but=("type", "id", "source"))
            | _row(msgspec.convert(found, FlightOffer, strict=False))
        )
    elif isinstance(found, dict):
        for value in found.values():
            yield from _rows(value, around | _plain(found))


def _plain(fields: dict[str, Any], but: tuple[str, ...] = ()) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if not isinstance(value, dict | list) and name not in but}


def _row(offer: FlightOffer) -> dict[str, Any]:
    """A trip through several cities has no route, and so gets no price."""
    (out, *back), travellers = (each.segments for each in offer.itineraries), offer.traveler_pricings
    adult = next(
        (each for each in travellers if each.traveler_type == "ADULT"), None if travellers else TravelerPricing()
    )
    legs = adult.fare_details_by_segment if adult else []
    bags = [leg.included_checked_bags.count for leg in legs]
    is_route = not back or (len(back) == 1 and _comes_back(out, back[0]))
    return {
        OFFER_ID: offer.id,
        "origin": out[0].departure.iata_code,
        "destination": out[-1].arrival.iata_code,
        "flight_number": THEN.join(each.carrier_code + each.number for way in (out, *back) for each in way),
        "departure_date": out[0].departure.at[:10],
        "departure_time": out[0].departure.at[11:16],
        "return_date": back[0][0].departure.at[:10] if back else None,
        "cabin": LEGS.join(leg.cabin for leg in legs),
        "stops": max(each.stops for each in offer.itineraries),
        "bags": None if None in bags else min((count or 0 for count in bags), default=None),
        "currency": offer.price.currency,
        "price": _price_for(adult, offer) if adult and is_route else None,
    }


def _comes_back(out: list[Segment], back: list[Segment]) -> bool:
    """Perhaps by other airports of the same cities."""
    ends = (out[0].departure, back[-1].arrival), (out[-1].arrival, back[0].departure)
    return all(city_of(one.iata_code) == city_of(other.iata_code) for one, other in ends)


def _price_for(adult: TravelerPricing, offer: FlightOffer) -> float | None:
    """The offer's price is for all travellers, and only its grand total has the fees."""
    whole, travellers = offer.price.grand_total or offer.price.total, offer.traveler_pricings
    if whole and adult.price.total and offer.price.total:
        return round(whole * adult.price.total / offer.price.total, 3)
    are_adults = all(each.traveler_type == "ADULT" for each in travellers)
    return round(whole / max(len(travellers), 1), 3) if whole and are_adults else None
