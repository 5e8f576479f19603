"""A traveller's position: the fare features, and what lies between today and the day by which they must buy."""

from dataclasses import replace

import numpy as np

from wayvane_models.fares.cases import Cases
from wayvane_models.fares.features import Features, columns, features_of, quantiles
from wayvane_models.fares.quotes import NEXT_DEPARTURE

LONGEST_WAIT = 60
"""More time to wait is never worse, so a longer wait is judged as this one."""
ON_THE_WAY = np.linspace(0.04, 1, 16)


def position_of(cases: Cases) -> Features:
    """Here `ahead` is the number of days that the traveller can wait."""
    wait = np.minimum(cases.ahead, LONGEST_WAIT)
    matrix, around = features_of(replace(cases, ahead=np.minimum(wait, 7)))
    # Today's prices of the departures that are now at the leads which this one will pass through.
    sooner = cases.keys[:, None] - np.ceil(wait[:, None] * ON_THE_WAY).astype(int) * NEXT_DEPARTURE
    on_the_way = cases.quotes.logs(sooner) - np.log(cases.prices).astype(np.float32)[:, None]
    own = [*quantiles(on_the_way, 0.15, 0.5), np.log(wait), np.log1p(cases.lead - wait)]
    return Features(np.hstack([matrix, columns(own)]), around)
