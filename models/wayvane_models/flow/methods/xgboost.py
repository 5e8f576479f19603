"""`xgboost`: one model for all the hubs of a frequency."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from wayvane_models.core.features import Names
from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.features import Inputs
from wayvane_models.flow.method import Method, NotCovered
from wayvane_models.runtime.boosting import Booster
from wayvane_models.training import Options

if TYPE_CHECKING:
    from wayvane_models.flow.forecaster import Forecaster

PARAMS = {
    "objective": "reg:pseudohubererror",
    "huber_slope": 0.03,
    "base_score": 0.0,
    "max_delta_step": 0.2,
    "learning_rate": 0.06,
    "max_depth": 7,
    "min_child_weight": 40,
    "subsample": 0.7,
    "colsample_bytree": 0.5,
    "max_bin": 64,
}
ROUNDS = 250
MAX_ROWS = 80_000
MIN_ROWS = 500
ROWS_PER_STEP = 6
MIN_SEASONS = 3
"""With less history, a slot's usual traffic is too uncertain for XGBoost to beat the baseline."""


@dataclass(frozen=True)
class Xgboost(Method):
    name = "xgboost"
    always_tried = needs_training = True

    features: Names
    trees: Booster

    @classmethod
    def fit(cls, hubs: Sequence[Series], options: Options) -> Self:
        random = np.random.default_rng(options.seed)
        hubs = [hub for hub in hubs if len(hub) > MIN_SEASONS * hub.frequency.season]
        per_step = min(ROWS_PER_STEP, MAX_ROWS / max(sum(len(hub.known()) for hub in hubs), 1))
        parts, labels = [], []
        for hub in hubs:
            known = np.flatnonzero(~np.isnan(hub.values))
            targets = random.choice(known, int(per_step * len(known)) + 1)
            origins = (targets - random.integers(hub.frequency.horizon, size=len(targets))).clip(0)
            inputs = Inputs(hub, origins, targets)
            label = inputs.change(hub.values[targets])
            usable = np.isfinite(label) & (inputs.log_offset > 1e-6) & (origins >= 2 * hub.frequency.season)
            parts.append(inputs.features().rows(usable))
            labels.append(label[usable])
        if sum(map(len, labels)) < MIN_ROWS:
            raise NotCovered("there is too little history to learn from")
        matrix, params = np.concatenate([part.matrix for part in parts]), PARAMS | {"seed": options.seed}
        return cls(parts[0].names, Booster.fit(params, ROUNDS, matrix, np.concatenate(labels)))

    def forecast(self, hub: "Forecaster") -> Floats:
        series, frequency = hub.unbroken, hub.series.frequency
        if len(series.known()) < MIN_SEASONS * frequency.season:
            raise NotCovered(f"it needs {MIN_SEASONS * frequency.season} {frequency.name} observations")
        inputs = Inputs(series, np.full(hub.horizon, len(series)), series.ahead(hub.horizon))
        change = self.trees.predict(inputs.features().table(self.features))
        return (inputs.base + inputs.log_offset) * np.exp(change) - inputs.log_offset
