"""`xgboost`: one model for all the hubs of a frequency."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from wayvane_models.core.features import Names
from wayvane_models.flow.data.frequency import Floats, Frequency, Steps
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.features.minutes import MinuteRows
from wayvane_models.flow.features.seasons import SeasonRows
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
MAX_ROWS, MAX_SHORT_ROWS = 80_000, 300_000
MIN_ROWS = 500
ROWS_PER_STEP = 6
MIN_SEASONS, MIN_DAYS = 3, 6
"""With less history, a slot's usual traffic is too uncertain for XGBoost to beat the baseline."""


@dataclass(frozen=True)
class Xgboost(Method):
    name = "xgboost"
    always_tried = needs_training = True

    features: Names
    trees: Booster

    @classmethod
    def fit(cls, hubs: Sequence[Series], options: Options) -> Self:
        random, frequency = np.random.default_rng(options.seed), hubs[0].frequency
        hubs = [hub for hub in hubs if len(hub) > _needed(frequency)]
        most = MAX_SHORT_ROWS if frequency.is_short else MAX_ROWS
        per_step = min(ROWS_PER_STEP, most / max(sum(len(hub.known()) for hub in hubs), 1))
        parts, labels, weights = [], [], []
        for hub in hubs:
            known = np.flatnonzero(~np.isnan(hub.values))
            targets = random.choice(known, int(per_step * len(known)) + 1)
            origins = (targets - random.integers(frequency.horizon, size=len(targets))).clip(0)
            rows = _rows(hub, origins, targets)
            label = rows.change(hub.values[targets])
            usable = np.isfinite(label) & (rows.log_offset > 1e-6) & (origins >= _needed(frequency) * 2 // 3)
            parts.append(rows.features().rows(usable))
            labels.append(label[usable])
            weights.append(rows.weights[usable])
        if sum(map(len, labels)) < MIN_ROWS:
            raise NotCovered("there is too little history to learn from")
        matrix, label, weight = map(np.concatenate, ([part.matrix for part in parts], labels, weights))
        params = PARAMS | {"seed": options.seed}
        return cls(parts[0].names, Booster.fit(params, ROUNDS, matrix, label, weight=weight / weight.mean()))

    def forecast(self, hub: "Forecaster") -> Floats:
        series, frequency = hub.unbroken, hub.series.frequency
        if np.count_nonzero(~np.isnan(series.values) | ~series.is_open(np.arange(len(series)))) < _needed(frequency):
            raise NotCovered(f"it needs {_needed(frequency)} {frequency.name} observations")
        rows = _rows(series, np.full(hub.horizon, len(series)), series.ahead(hub.horizon))
        change = self.trees.predict(rows.features().table(self.features))
        passengers = (rows.base + rows.log_offset) * np.exp(change) - rows.log_offset
        # What is happening now says little of the hours after next.
        return hub.giving_way(passengers) if frequency.is_short else passengers


def _needed(frequency: Frequency) -> int:
    return MIN_DAYS * frequency.per_day if frequency.is_short else MIN_SEASONS * max(frequency.season, 4)


def _rows(series: Series, origins: Steps, targets: Steps) -> SeasonRows | MinuteRows:
    return (MinuteRows if series.frequency.is_short else SeasonRows)(series, origins, targets)
