"""How places, flights and offers are named."""

from wayvane_models.names.cabins import CABINS, ECONOMY, LEGS, cabin_named
from wayvane_models.names.cities import airports_of, city_of, code_of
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
    "airports_of",
    "cabin_named",
    "city_of",
    "code_of",
    "folded",
    "identified",
    "is_another_airlines",
    "joined_legs",
    "owner",
    "similar_names",
    "split_flight_number",
    "visible",
    "with_split_flight_numbers",
]
