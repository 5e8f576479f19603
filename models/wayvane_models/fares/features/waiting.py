"""For the advice: what lies between today and the day by which a traveller must buy."""

import math
from typing import Any

import numpy as np

from wayvane_models.fares.data.keys import NEXT_DEPARTURE, SAME_LEAD, Floats, Log, lead_of
from wayvane_models.fares.data.quotes import FRESH_DAYS, Index, latest_in, log_at, path_of
from wayvane_models.fares.features.summaries import clipped, mean, quantile, sort_known, weighted
from wayvane_models.runtime.compiled import compilable

ON_THE_WAY = np.linspace(0.04, 1, 16)
EARLIER = tuple(range(1, 41, 2))
FIFTHS = np.arange(1, 6) / 5

NAMES = """
    on_the_way_low on_the_way_median wait_log deadline_lead_log
    wait_drop wait_midway alike_wait_drop alike_wait_midway alike_wait_dropped alike_wait_lowest
"""


@compilable
def describe(index: Index, key: int, now: Log, wait: int, row: Any, work: Floats) -> None:
    sooner = work[1, : len(ON_THE_WAY)]  # today's prices at the leads that this departure will pass through
    for place, share in enumerate(ON_THE_WAY):
        sooner[place] = log_at(index, key - math.ceil(wait * share) * NEXT_DEPARTURE, FRESH_DAYS) - now
    ordered = sort_known(sooner, work[0])
    row.on_the_way_low, row.on_the_way_median = quantile(ordered, 0.15), quantile(ordered, 0.5)
    row.wait_log, row.deadline_lead_log = math.log(wait), math.log1p(lead_of(key) - wait)

    count = len(EARLIER)  # how waiting from the same lead has gone, so far, for earlier departures
    drop, midway, dropped, lowest = work[1, :count], work[2, :count], work[3, :count], work[4, :count]
    alike = work[5, :count]
    for place, back in enumerate(EARLIER):
        start = key - back * SAME_LEAD
        path, lowest[place] = path_of(index, start), np.nan
        began = index.records[latest_in(index, path, start, 2)].log - now
        for number, fifth in enumerate(FIFTHS):
            later = index.records[latest_in(index, path, start + math.ceil(min(back, wait) * fifth), 1)].log - now
            lowest[place] = np.fmin(lowest[place], later)
            if number == len(FIFTHS) // 2:
                midway[place] = clipped(later - began, -1, 1)
        drop[place] = clipped(lowest[place] - began, -1, 0)
        dropped[place], alike[place] = np.sign(drop[place]), min(back, 10) / (0.02 + began**2) if began == began else 0
    row.wait_drop, row.wait_midway = mean(drop), mean(midway)
    row.alike_wait_drop, row.alike_wait_midway = weighted(drop, alike), weighted(midway, alike)
    row.alike_wait_dropped, row.alike_wait_lowest = weighted(dropped, alike), weighted(lowest, alike)
