"""How places, flights and offers are named."""

from wayvane_models.names.cabins import CABINS, ECONOMY, LEGS, cabin_named
from wayvane_models.names.cities import airports_of, city_of, code_of
from wayvane_models.names.codes import airline_code, airport_code, atlas, icao_codes, respelled, zone_of
from wayvane_models.names.flight_numbers import (
    THEN,
    is_another_airlines,
    joined_legs,
    owner,
    split_flight_number,
    with_split_flight_numbers,
)
from wayvane_models.names.offers import IMPLAUSIBLE_RATIO, MIN_USUAL, ONE_WAY, USUAL_DAYS, identified
from wayvane_models.names.spelling import folded, similar_names, visible

__all__ = [
    "CABINS",
    "ECONOMY",
    "IMPLAUSIBLE_RATIO",
    "LEGS",
    "MIN_USUAL",
    "ONE_WAY",
    "THEN",
    "USUAL_DAYS",
    "airline_code",
    "airport_code",
    "airports_of",
    "atlas",
    "cabin_named",
    "city_of",
    "code_of",
    "folded",
    "icao_codes",
    "identified",
    "is_another_airlines",
    "joined_legs",
    "owner",
    "respelled",
    "similar_names",
    "split_flight_number",
    "visible",
    "with_split_flight_numbers",
    "zone_of",
]
