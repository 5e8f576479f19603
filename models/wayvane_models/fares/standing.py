"""Whether a price is high: where it stands among those of the last eight weeks' departures at the same lead."""

from typing import Literal

import numpy as np

from wayvane_models.fares.data.keys import SAME_LEAD, Ints, Prices
from wayvane_models.fares.data.quotes import FRESH_DAYS, Index, Records, prices_at
from wayvane_models.fares.data.selection import Selection
from wayvane_models.fares.features.position import BESIDE
from wayvane_models.runtime.compiled import allocating

EARLIER = -np.arange(1, 57) * SAME_LEAD
ENOUGH_PRICES, MIN_PRICES = 12, 4

PriceLevel = Literal["low", "typical", "high"]
PRICE_LEVELS: tuple[PriceLevel | None, ...] = (None, "low", "typical", "high")
STANDING = np.dtype([("level", "i8"), ("low", "f8"), ("high", "f8"), ("percentile", "i8")])
"""A place in `PRICE_LEVELS`, which is 0 with too few prices to compare; and the middle half of those prices."""


def standings(selection: Selection, keys: Ints, prices: Prices) -> Records:
    """With few earlier departures, today's prices of the nearest ones count too."""
    _stand(selection.quotes.index, selection.peers, keys, prices, found := np.zeros(len(keys), STANDING))
    return found


@allocating
def _stand(index: Index, peers: Ints, keys: Ints, prices: Prices, found: Records) -> None:
    work = np.empty(len(peers) * (len(EARLIER) + len(BESIDE)) + 1)
    for place, standing in enumerate(found):
        count, price = prices_at(index, peers, keys[place], EARLIER, 3, work), prices[place]
        if count < ENOUGH_PRICES:
            count += prices_at(index, peers, keys[place], BESIDE, FRESH_DAYS, work[count:])
        if count >= MIN_PRICES:
            known, rank = work[:count], 0
            known.sort()
            for other in known:
                rank += int(other < price) + int(other <= price)
            standing.low, standing.high = known[count // 4], known[count - 1 - count // 4]
            standing.level = 1 if price < standing.low else 3 if price > standing.high else 2
            standing.percentile = round(50 * rank / count)
