"""The inputs of the methods that predict the price itself, not its move.

Prices are in units of the median price around the start, since several currencies train one model.
"""

import numpy as np

from wayvane_models.fares.data.cases import Cases, Prices
from wayvane_models.fares.data.keys import SAME_LEAD, Floats
from wayvane_models.fares.features.describe import BESIDE, OFFSETS, columns
from wayvane_models.fares.features.external import calendar_of
from wayvane_models.fares.features.summaries import quantiles
from wayvane_models.fares.method import RawQuantiles

WEEKS_BACK = -7 * SAME_LEAD * np.arange(1, 5)
SHOWN = np.concatenate([-np.arange(15), BESIDE, WEEKS_BACK])


def plain_inputs(cases: Cases) -> tuple[Floats, Prices]:
    """A matrix without gaps, and each case's unit."""
    matrices, units = zip(*map(_of_part, cases.parts()), strict=True)
    return np.concatenate(matrices), np.concatenate(units)


def guess_from(cases: Cases, prices: Prices) -> RawQuantiles:
    return RawQuantiles.around(cases, np.log(np.maximum(prices / cases.prices, 0.05)))


def _of_part(cases: Cases) -> tuple[Floats, Prices]:
    quotes, keys, now = cases.quotes, cases.keys[:, None], np.log(cases.prices)[:, None]
    unit = np.exp(quantiles(np.hstack([now, quotes.logs(keys + OFFSETS)]), 0.5)[0], dtype=np.float64)
    at_outcome = keys + cases.ahead[:, None]
    shown = quotes.logs(
        np.hstack([keys + SHOWN, at_outcome + WEEKS_BACK - (cases.ahead[:, None] - 1) // 7 * 7 * SAME_LEAD])
    )
    prices = np.minimum(np.exp(np.where(np.isnan(shown), now, shown)) / unit[:, None], 10)
    popularity, hour = quotes.flights[quotes.find(quotes.on_route(cases.keys))], quotes.hour[quotes.find(cases.keys)]
    left = cases.lead - cases.ahead
    others = columns([np.log(cases.lead), cases.ahead, np.log1p(left), popularity, hour])
    return np.hstack([prices, others, calendar_of(quotes, cases.keys)], dtype=np.float32), unit
