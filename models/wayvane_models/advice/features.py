"""A traveller's position: the fare features, and what lies between today and the day by which they must buy."""

from dataclasses import replace

import numpy as np

from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import NEXT_DEPARTURE, SAME_LEAD, Floats, Ints
from wayvane_models.fares.features.describe import Features, columns, features_of
from wayvane_models.fares.features.summaries import mean, quantiles

MAX_WAIT = 60
"""More time to wait is never worse, so a longer wait is judged as this one."""
ON_THE_WAY = np.linspace(0.04, 1, 16)
EARLIER = np.arange(1, 41, 2)
FIFTHS = np.arange(1, 6) / 5


def position_of(cases: Cases) -> Features:
    """Here `ahead` is the number of days that the traveller can wait."""
    wait = np.minimum(cases.ahead, MAX_WAIT)
    matrix, around = features_of(replace(cases, ahead=np.minimum(wait, 7)))
    # Today's prices of the departures that are now at the leads which this one will pass through.
    sooner = cases.keys[:, None] - np.ceil(wait[:, None] * ON_THE_WAY).astype(int) * NEXT_DEPARTURE
    now = np.log(cases.prices).astype(np.float32)[:, None]
    on_the_way = quantiles(cases.quotes.logs(sooner) - now, 0.15, 0.5)
    own = [*on_the_way, np.log(wait), np.log1p(cases.lead - wait), *_earlier_waits(cases, now, wait[:, None])]
    return Features(np.hstack([matrix, columns(own)]), around)


def _earlier_waits(cases: Cases, now: Floats, wait: Ints) -> list[Floats]:
    """How waiting from the same lead has gone, so far, for earlier departures."""
    starts = cases.keys[:, None] - EARLIER * SAME_LEAD
    waited = np.ceil(np.minimum(EARLIER, wait)[..., None] * FIFTHS).astype(int)
    began, later = cases.quotes.logs(starts, within=2) - now, cases.quotes.logs(starts[..., None] + waited, within=1)
    later -= now[..., None]
    lowest = np.fmin.reduce(later, axis=2)
    drop, midway = np.clip(lowest - began, -1, 0), np.clip(later[..., 2] - began, -1, 1)
    alike = np.fmax(np.minimum(EARLIER, 10) / (0.02 + began * began), 0).astype(np.float32)
    return [*mean(np.array([drop, midway])), *mean(np.array([drop, midway, np.sign(drop), lowest]), alike)]
