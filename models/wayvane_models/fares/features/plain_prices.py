"""The inputs of the methods that predict the price itself, not its move.

Prices are in units of the median price around the start, since several currencies train one model.
"""

import numpy as np

from wayvane_models.core.features import Features
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import NEXT_DEPARTURE, SAME_LEAD, Prices
from wayvane_models.fares.data.quotes import on_route
from wayvane_models.fares.features.external import CALENDAR, calendar_of
from wayvane_models.fares.features.position import BESIDE, OFFSETS

WEEKS = np.arange(1, 5)
WEEKS_BACK = -7 * SAME_LEAD * WEEKS
SHOWN = np.concatenate([-np.arange(15), BESIDE, WEEKS_BACK])
NAMES = (
    *(f"price_ago_{days}" for days in range(15)),
    *(f"price_beside_{days:+}" for days in BESIDE // NEXT_DEPARTURE),
    *(f"price_{lead}_weeks_back_{weeks}" for lead in ("start", "end") for weeks in WEEKS),
    *("lead_log", "ahead", "left_log", "popularity", "hour"),
    *CALENDAR,
)
MAX_RATIO = 10


def plain_inputs(cases: Cases) -> tuple[Features, Prices]:
    """Features without gaps, and each case's unit."""
    table = np.concatenate([part.per_source(_with_unit) for part in cases.parts()])
    return Features(NAMES, table[:, 1:].astype(np.float32)), table[:, 0]


def _with_unit(cases: Cases) -> Prices:
    quotes, keys, now = cases.quotes, cases.keys[:, None], np.log(cases.prices)[:, None]
    around = np.sort(np.hstack([now, quotes.logs(keys + OFFSETS)]))  # `nanquantile` would go row by row
    unit = np.exp(around[np.arange(len(around)), np.isfinite(around).sum(axis=1) // 2])
    at_outcome = keys + cases.ahead[:, None]
    shown = quotes.logs(
        np.hstack([keys + SHOWN, at_outcome + WEEKS_BACK - (cases.ahead[:, None] - 1) // 7 * 7 * SAME_LEAD])
    )
    prices = np.minimum(np.exp(np.where(np.isnan(shown), now, shown)) / unit[:, None], MAX_RATIO)
    popularity = quotes.records["flights"][quotes.find(on_route(quotes.index, cases.keys))]
    hour, left = quotes.records["hour"][quotes.find(cases.keys)], cases.lead - cases.ahead
    others = [np.log(cases.lead), cases.ahead, np.log1p(left), popularity, hour]
    return np.column_stack([unit, prices, *others, calendar_of(quotes, cases.keys)])
