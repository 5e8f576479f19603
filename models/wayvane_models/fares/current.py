"""What departures cost now: which offer has each price, when it was seen, and what is doubtful about it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from wayvane_models.fares.data.keys import NEXT_DEPARTURE, NEXT_SERIES, Ints, date_of, day_of, key_of
from wayvane_models.fares.data.quotes import FRESH_DAYS, Index, Records, latest
from wayvane_models.fares.data.selection import Selection
from wayvane_models.runtime.compiled import compilable, compiled

EPOCH = datetime(1970, 1, 1)
CURRENT = np.dtype(
    [
        ("price", "f8"),  # the lowest plausible one that stands; failing that, an implausible one; else NaN
        ("suspect", "f8"),  # the lowest implausible one, or NaN
        ("offer", "i8"),
        ("day", "i8"),
        ("second", "i8"),
        ("has_news", "?"),  # without a price, it means that the departure is gone
    ],
    align=True,
)
Current = tuple[float, float, int, int, int, bool]
"""One record of `CURRENT`."""


class Departures(NamedTuple):
    """Consecutive departures of one selection."""

    selection: Selection
    as_of: int
    days: range

    def current(self) -> Records:
        return current_of([self])[2]


def current_of(asked: Sequence[Departures]) -> tuple[Ints, Ints, Records]:
    """For each departure: which of `asked` it belongs to, its key, and its `CURRENT`."""
    count, start = sum([len(each.days) for each in asked]), 0
    owner, keys, current = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, CURRENT)
    for number, ((quotes, series, offers, *_), as_of, days) in enumerate(asked):
        own = slice(start, start := start + len(days))
        owner[own] = number
        _read(quotes.index, offers, key_of(series, days[0], as_of), keys[own], current[own])
    return owner, keys, current


def sighting(selection: Selection, current: Current) -> dict[str, Any]:
    """What every price in an answer says of itself."""
    price, suspect, offer, day, second, _ = current
    return {
        "quoted_on": date_of(day),
        "quoted_at": EPOCH + timedelta(day, second) if second > 0 else None,
        "offer": selection.quotes.labels[offer].described(),
        "implausible": price == suspect,
    }


def staleness(quoted: int, as_of: int) -> list[str]:
    """A warning, if a quote is more than a day old."""
    return [f"Some quotes are old: from {date_of(quoted)}, {as_of - quoted} days before."] if as_of > quoted + 1 else []


def suspicion(suspects: Sequence[tuple[float, int]]) -> list[str]:
    """A warning, given implausible prices with their departures."""
    if not suspects:
        return []
    (price, departure), others = min(suspects), f" So are {len(suspects) - 1} more." * (len(suspects) > 1)
    return [
        f"The price of {price:.15g} for {date_of(departure)} is implausible beside the route's others, "
        f"and does not count as the cheapest.{others}"
    ]


@compiled
def _read(index: Index, offers: Ints, first: int, keys: Ints, departures: Records) -> None:
    for number, each in enumerate(departures):
        keys[number] = first + number * NEXT_DEPARTURE
        found = current_at(index, offers, keys[number] % NEXT_SERIES)
        each.price, each.suspect, each.offer, each.day, each.second, each.has_news = found


@compilable
def current_at(index: Index, offers: Ints, key: int) -> Current:
    """For a key of series 0. Of equal prices, the newer is taken, and then the first by name."""
    price, suspect, has_news, best, seen = np.nan, np.nan, False, (2, np.inf, 0), (0, 0, 0)
    for offer in offers:
        place = latest(index, offer * NEXT_SERIES + key, FRESH_DAYS)
        record, day = index.records[place], day_of(index.keys[place])
        has_news |= place > 0
        if record.price < 0:
            suspect = np.fmin(suspect, -record.price)
        rank = int(record.price < 0), abs(record.price), -day
        if record.price == record.price and rank < best:
            price, best, seen = rank[1], rank, (offer, day, record.second + 0)
    return price, suspect, seen[0], seen[1], seen[2], has_news
