"""What departures cost now: which offer has each price, when it was seen, and what is doubtful about it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from wayvane_models.fares.data.keys import NEXT_DEPARTURE, NEXT_SERIES, Ints, date_of, day_of, key_of
from wayvane_models.fares.data.quotes import FRESH_DAYS, Index, Records, latest
from wayvane_models.fares.data.selection import Selection
from wayvane_models.runtime.compiled import compiled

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

    def current(self, into: Records | None = None) -> Records:
        into = np.zeros(len(self.days), CURRENT) if into is None else into
        _read(self.selection.quotes.index, self.selection.offers, key_of(0, self.days[0], self.as_of), into)
        return into


def current_of(asked: Sequence[Departures]) -> tuple[Ints, Ints, Records]:
    """For each departure: which of `asked` it belongs to, its key, and its `CURRENT`."""
    owner, offset = spread(np.array([len(each.days) for each in asked], np.int64))
    current, start = np.zeros(len(owner), CURRENT), 0
    for each in asked:
        each.current(current[start : (start := start + len(each.days))])
    firsts = np.array([key_of(selection.series, days[0], as_of) for selection, as_of, days in asked], np.int64)
    return owner, firsts[owner] + offset * NEXT_DEPARTURE, current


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
    return [f"Some quotes are old: from {date_of(quoted)}, {as_of - quoted} days before."] * (as_of - quoted > 1)


def suspicion(suspects: Sequence[tuple[float, int]]) -> list[str]:
    """A warning, given implausible prices with their departures."""
    if not suspects:
        return []
    (price, departure), others = min(suspects), f" So are {len(suspects) - 1} more." * (len(suspects) > 1)
    return [
        f"The price of {price:.15g} for {date_of(departure)} is implausible beside the route's others, "
        f"and does not count as the cheapest.{others}"
    ]


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """For counts of 2 and 1: the owners 0, 0, 1, and the places 0, 1, 0 within them."""
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner]


@compiled
def _read(index: Index, offers: Ints, key: int, departures: Records) -> None:
    """From the departure of a key of series 0 on. Of equal prices, the newer is taken, and then the first by name."""
    for number, current in enumerate(departures):
        current.price, current.suspect, current.has_news, best = np.nan, np.nan, False, (2, np.inf, 0)
        for offer in offers:
            place = latest(index, offer * NEXT_SERIES + key + number * NEXT_DEPARTURE, FRESH_DAYS)
            record, day = index.records[place], day_of(index.keys[place])
            current.has_news |= place > 0
            if record.price < 0:
                current.suspect = np.fmin(current.suspect, -record.price)
            rank = int(record.price < 0), abs(record.price), -day
            if record.price == record.price and rank < best:
                current.price, current.offer, best = rank[1], offer, rank
                current.day, current.second = day, record.second
