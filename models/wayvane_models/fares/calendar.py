"""Today's lowest prices by destination, departure and length of stay. It needs no model."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import product
from operator import itemgetter
from typing import Any

from wayvane_models.errors import InputError, NotInHistory
from wayvane_models.fares.current import Departures, current_of, sighting, staleness, suspicion
from wayvane_models.fares.data.history import FareHistory
from wayvane_models.fares.data.keys import date_of, day_number
from wayvane_models.fares.data.places import airports, destinations_from
from wayvane_models.fares.data.selection import Search, Selection, select
from wayvane_models.fares.predict import departure_days
from wayvane_models.fares.standing import PRICE_LEVELS, price_levels

MAX_CELLS = 50_000


def calendar(
    history: FareHistory,
    search: Search,
    as_of: date,
    departure_from: date,
    departure_to: date,
    nights: Sequence[int | None] = (None,),
) -> dict[str, Any]:
    """A cell for each departure that has a price. A search without a destination covers all from its origin."""
    today = day_number(as_of)
    days, cells = departure_days(departure_from, departure_to, today), list[dict[str, Any]]()
    suspects, warnings, oldest = list[tuple[float, int]](), list[str](), today
    for selection in _selections(history, search, list(dict.fromkeys(nights)), today, len(days)):
        _, keys, current = current_of([Departures(selection, today, days)])
        market = selection.quotes.labels[selection.series].market
        levels = price_levels(selection.quotes.index, selection.peers, keys, current["price"].copy()).tolist()
        shared = {"nights": market.nights if market.nights >= 0 else None, "currency": market.currency}
        for day, each, level in zip(days, current.tolist(), levels, strict=True):
            price, suspect, offer, quoted_on, *_ = each
            if suspect > 0:
                suspects.append((suspect, day))
            if price > 0:
                oldest = min(oldest, quoted_on)
                cells.append(
                    {
                        "destination": selection.quotes.labels[offer].market.destination,
                        "departure_date": date_of(day),
                        **shared,
                        "price": price,
                        "price_level": None if price == suspect else PRICE_LEVELS[level],
                        **sighting(selection, each),
                    }
                )
        warnings += [text for text in selection.warnings if text not in warnings]
    plausible = [cell for cell in cells if not cell["implausible"]]
    are_comparable = len({cell["currency"] for cell in plausible}) == 1
    return {
        "as_of": as_of,
        "cells": cells,
        "cheapest": min(plausible, key=itemgetter("price")) if are_comparable else None,
        "warnings": warnings + staleness(oldest, today) + suspicion(suspects),
    }


def _selections(
    history: FareHistory, search: Search, nights: Sequence[int | None], as_of: int, days: int
) -> Iterator[Selection]:
    """Those that have fares. If none has, the first one's refusal says what is stored."""
    ends = (
        [search.destination]
        if search.destination
        else destinations_from(airports(search.origin, history, as_of), history)
    )
    if (count := len(ends) * len(nights) * days) > MAX_CELLS:
        raise InputError(
            f"The calendar could have {count:,} cells, and {MAX_CELLS:,} is the limit. Ask for fewer days."
        )
    refusals = []
    for destination, stay in product(ends, nights):
        try:
            yield select(search._replace(destination=destination, nights=stay), history, as_of)
        except NotInHistory as refusal:
            refusals.append(refusal)
    if len(refusals) == len(ends) * len(nights):
        raise refusals[0] if refusals else NotInHistory(f"No fares from {search.origin} are stored.")


def offers(history: FareHistory, origin: str, destination: str, as_of: date) -> list[dict[str, Any]]:
    """What can be asked about on a route: every offer that the history has."""
    origins, destinations = (airports(place, history, day_number(as_of)) for place in (origin, destination))
    markets = [
        each for one, other in product(origins, destinations) for each in history.by_origin.get(one, {}).get(other, ())
    ]
    return [
        offer.described()
        | {"cabin": market.cabin, "currency": market.currency, "nights": market.nights if market.nights >= 0 else None}
        for market in markets
        for offer in history.market(market).offers()
    ]
