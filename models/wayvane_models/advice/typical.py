""" "Did I pay too much?": a price among those of the last eight weeks' departures at the same lead."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from wayvane_models.fares.features import BESIDE
from wayvane_models.fares.quotes import NEXT_SERIES, SAME_LEAD, Quotes

EARLIER = -np.arange(1, 57) * SAME_LEAD
ENOUGH, FEWEST = 12, 4


class Standing(NamedTuple):
    level: Literal["low", "typical", "high"]
    typical_range: tuple[float, float]
    """The middle half of the prices."""
    percentile: int


def standing_of(price: float, quotes: Quotes, peers: Sequence[int], key: int) -> Standing | None:
    """Among the `peers` series. With few earlier departures, today's prices of the nearest ones count too."""
    keys = np.array(peers)[:, None] * NEXT_SERIES + key % NEXT_SERIES
    prices = quotes.price[quotes.find(keys + EARLIER, within=3)].ravel()
    if np.count_nonzero(prices > 0) < ENOUGH:
        prices = np.append(prices, quotes.price[quotes.find(keys + BESIDE)])
    prices = np.sort(prices[prices > 0])
    if len(prices) < FEWEST:
        return None
    low, high = float(prices[len(prices) // 4]), float(prices[-1 - len(prices) // 4])
    percentile = round(50 * int(prices.searchsorted(price) + prices.searchsorted(price, "right")) / len(prices))
    return Standing("low" if price < low else "high" if price > high else "typical", (low, high), percentile)
