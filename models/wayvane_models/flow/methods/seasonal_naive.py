"""`seasonal-naive`, the baseline: the same as last season."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.method import Method

if TYPE_CHECKING:
    from wayvane_models.flow.forecaster import Forecaster


@dataclass(frozen=True)
class SeasonalNaive(Method):
    name = "seasonal-naive"
    is_baseline, reads_unbroken = True, False

    def forecast(self, hub: "Forecaster") -> Floats:
        return np.resize(hub.series.filled()[-hub.series.longest_cycle() :], hub.horizon)
