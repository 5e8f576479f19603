"""The stored places that a name in a request stands for."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, product

from wayvane_models.fares.data.history import FareHistory
from wayvane_models.names import airport_code, airports_of, code_of, folded


def airports(places: str | Sequence[str], history: FareHistory, as_of: int) -> list[str]:
    """A city stands for its airports, unless its code or name has fares of its own."""
    if not isinstance(places, str):
        return list(dict.fromkeys(airport for place in places for airport in airports(place, history, as_of)))
    name = history.spellings.get(folded(places)) or airport_code(folded(places).upper())
    return [name] if not (city := _in_city(name)) or _has_fares(name, history, as_of) else list(city)


@lru_cache(1 << 14)
def _in_city(name: str) -> tuple[str, ...]:
    """The airports and the code of a city; nothing for any other place."""
    code = code_of(name)
    return tuple(dict.fromkeys([*(airports_of(code or name) or ()), *filter(None, [code])]))


def destinations_from(origins: Sequence[str], history: FareHistory) -> list[str]:
    return sorted({destination for origin in origins for destination in history.by_origin.get(origin, ())})


def _has_fares(place: str, history: FareHistory, as_of: int) -> bool:
    routes = chain(history.by_origin.get(place, {}).values(), (to.get(place, ()) for to in history.by_origin.values()))
    return any(history.on_sale([market], as_of) for markets in routes for market in markets)


def possible_places(places: str | Sequence[str]) -> set[str]:
    """All that a request's place may stand for, whatever is stored."""
    names = {places} if isinstance(places, str) else set(places)
    names |= {code_of(name) or airport_code(name.upper()) for name in names}
    return names.union(*(airports_of(name) or () for name in names))


def quotes_between(history: FareHistory, origin: str | Sequence[str], destination: str | Sequence[str]) -> list[object]:
    """Equal for two histories only if they have the same quotes between these places."""
    starts, ends = (
        filter(None, map(history.spellings.get, _possible_names(each if isinstance(each, str) else tuple(each))))
        for each in (origin, destination)
    )
    routes = (history.by_origin.get(start, {}).get(end, ()) for start, end in product(starts, ends))
    return [history.partitions.get(market) for markets in routes for market in markets]


@lru_cache(1 << 14)
def _possible_names(places: str | tuple[str, ...]) -> list[str]:
    return sorted(map(folded, possible_places(places)))
