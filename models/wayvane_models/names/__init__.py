"""How places, flights and offers are named."""

from wayvane_models.names.flight_numbers import (
    is_another_airlines,
    owner,
    split_flight_number,
    with_split_flight_numbers,
)
from wayvane_models.names.offers import ECONOMY, ONE_WAY, cabin_named, identified
from wayvane_models.names.spelling import folded, similar_names, visible

__all__ = [
    "ECONOMY",
    "ONE_WAY",
    "cabin_named",
    "folded",
    "identified",
    "is_another_airlines",
    "owner",
    "similar_names",
    "split_flight_number",
    "visible",
    "with_split_flight_numbers",
]
