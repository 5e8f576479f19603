"""Whether a price is high: where it stands among those of the last eight weeks' departures at the same lead."""

from bisect import bisect_left, bisect_right
from typing import Literal, NamedTuple

import numpy as np

from wayvane_models.fares.data.keys import SAME_LEAD, Ints
from wayvane_models.fares.data.quotes import FRESH_DAYS, Quotes, prices_at
from wayvane_models.fares.features.position import BESIDE

EARLIER = -np.arange(1, 57) * SAME_LEAD
ENOUGH_PRICES, MIN_PRICES = 12, 4


class Standing(NamedTuple):
    level: Literal["low", "typical", "high"]
    typical_range: tuple[float, float]
    """The middle half of the prices."""
    percentile: int


def standing_of(price: float, quotes: Quotes, peers: Ints, key: int) -> Standing | None:
    """Among the `peers` series. With few earlier departures, today's prices of the nearest ones count too."""
    prices = _known(quotes, peers, key, EARLIER, within=3)
    if len(prices) < ENOUGH_PRICES:
        prices = sorted(prices + _known(quotes, peers, key, BESIDE, within=FRESH_DAYS))
    if len(prices) < MIN_PRICES:
        return None
    low, high = prices[len(prices) // 4], prices[-1 - len(prices) // 4]
    percentile = round(50 * (bisect_left(prices, price) + bisect_right(prices, price)) / len(prices))
    return Standing("low" if price < low else "high" if price > high else "typical", (low, high), percentile)


def _known(quotes: Quotes, peers: Ints, key: int, offsets: Ints, within: int) -> list[float]:
    prices = np.empty(len(peers) * len(offsets))
    prices = prices[: prices_at(quotes.index, peers, key, offsets, within, prices)]
    prices.sort()
    return prices.tolist()
