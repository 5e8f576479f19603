"""Whether a price is high: where it stands among those of the last eight weeks' departures at the same lead."""

from typing import Literal

import numpy as np

from wayvane_models.fares.current import Current, current_at
from wayvane_models.fares.data.keys import DAY_BITS, NEXT_SERIES, SAME_LEAD, Ints, Prices, key_of
from wayvane_models.fares.data.quotes import FRESH_DAYS, Index, last_days, latest, latest_in, paths_before
from wayvane_models.fares.features.position import BESIDE
from wayvane_models.runtime.compiled import allocating, compilable

EARLIER_DEPARTURES = 56
ENOUGH_PRICES, MIN_PRICES = 12, 4

PriceLevel = Literal["low", "typical", "high"]
PRICE_LEVELS: tuple[PriceLevel | None, ...] = (None, "low", "typical", "high")
Standing = tuple[int, float, float, int]
"""A place in `PRICE_LEVELS`, which is 0 with too few prices to compare; their middle half; and the percentile."""


@allocating
def price_levels(index: Index, peers: Ints, keys: Ints, prices: Prices) -> Ints:
    levels = np.empty(len(keys), np.int64)
    for place, key in enumerate(keys):
        levels[place] = _standing(index, peers, key, prices[place])[0]
    return levels


@allocating
def situation(
    index: Index, series: int, offers: Ints, peers: Ints, departure: int, as_of: int, price: float, days: int
) -> tuple[Current, Standing, tuple[int, int]]:
    """A departure's stored price, the standing of that or else of the given one, and the places of its last days."""
    current, key = current_at(index, offers, key_of(0, departure, as_of)), key_of(series, departure, as_of)
    return current, _standing(index, peers, key, price or current[0]), last_days(index, key, days)


@allocating
def _standing(index: Index, peers: Ints, key: int, price: float) -> Standing:
    """With few earlier departures, today's prices of the nearest ones count too."""
    prices = np.empty(len(peers) * (EARLIER_DEPARTURES + len(BESIDE)) + 1)
    count = _add_earlier(index, peers, key % NEXT_SERIES, prices)
    if count < ENOUGH_PRICES:
        count += _add_beside(index, peers, key % NEXT_SERIES, prices[count:])
    if count < MIN_PRICES:
        return 0, 0.0, 0.0, 0
    known, rank = prices[:count], 0
    known.sort()
    for other in known:
        rank += int(other < price) + int(other <= price)
    low, high = known[count // 4], known[count - 1 - count // 4]
    return 1 if price < low else 3 if price > high else 2, low, high, round(50 * rank / count)


@compilable
def _add_earlier(index: Index, peers: Ints, key: int, prices: Prices) -> int:
    count = 0
    for series in peers:
        own = series * NEXT_SERIES + key
        for path in paths_before(index, own, EARLIER_DEPARTURES):
            back = (own >> DAY_BITS) - index.paths[path]
            prices[count] = index.records[latest_in(index, path, own - back * SAME_LEAD, 3)].price
            count += prices[count] > 0
    return count


@compilable
def _add_beside(index: Index, peers: Ints, key: int, prices: Prices) -> int:
    count = 0
    for series in peers:
        for offset in BESIDE:
            prices[count] = index.records[latest(index, series * NEXT_SERIES + key + offset, FRESH_DAYS)].price
            count += prices[count] > 0
    return count
