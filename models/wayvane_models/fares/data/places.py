"""The stored places that a name in a request stands for."""

from collections.abc import Sequence
from itertools import chain

from wayvane_models.fares.data.history import FareHistory
from wayvane_models.names import airports_of, code_of, folded


def airports(places: str | Sequence[str], history: FareHistory, as_of: int) -> list[str]:
    """A city stands for its airports, unless its code or name has fares of its own."""
    if not isinstance(places, str):
        return list(dict.fromkeys(airport for place in places for airport in airports(place, history, as_of)))
    name = history.spellings.get(folded(places)) or folded(places).upper()
    code = code_of(name)
    if not (code or airports_of(name)) or _has_fares(name, history, as_of):
        return [name]
    return list(dict.fromkeys([*(airports_of(code or name) or ()), *filter(None, [code])]))


def destinations_from(origins: Sequence[str], history: FareHistory) -> list[str]:
    return sorted({destination for origin in origins for destination in history.by_origin.get(origin, ())})


def _has_fares(place: str, history: FareHistory, as_of: int) -> bool:
    routes = chain(history.by_origin.get(place, {}).values(), (to.get(place, ()) for to in history.by_origin.values()))
    return any(history.on_sale([market], as_of) for markets in routes for market in markets)
