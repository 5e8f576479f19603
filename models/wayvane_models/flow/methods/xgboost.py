"""`xgboost`: one model for all the hubs of a frequency."""

from collections.abc import Sequence

import numpy as np

from wayvane_models.flow.data.frequency import Floats, NotCovered
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.features import Inputs
from wayvane_models.runtime.boosting import Booster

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


def fit_booster(hubs: Sequence[Series], seed: int) -> Booster | None:
    """None if the hubs, whose breaks are already taken out, have too little history."""
    random = np.random.default_rng(seed)
    hubs = [hub for hub in hubs if len(hub) > MIN_SEASONS * hub.frequency.season]
    per_step = min(ROWS_PER_STEP, MAX_ROWS / max(sum(len(hub.known()) for hub in hubs), 1))
    features, labels = [], []
    for hub in hubs:
        known = np.flatnonzero(~np.isnan(hub.values))
        targets = random.choice(known, int(per_step * len(known)) + 1)
        origins = (targets - random.integers(hub.frequency.horizon, size=len(targets))).clip(0)
        rows = Inputs(hub, origins, targets)
        label = rows.change(hub.values[targets])
        usable = np.isfinite(label) & (rows.log_offset > 1e-6) & (origins >= 2 * hub.frequency.season)
        features.append(rows.features()[usable])
        labels.append(label[usable])
    if sum(map(len, labels)) < MIN_ROWS:
        return None
    return Booster.fit(PARAMS | {"seed": seed}, ROUNDS, np.concatenate(features), np.concatenate(labels))


def boosted(booster: Booster, series: Series, horizon: int) -> Floats:
    if len(series.known()) < MIN_SEASONS * series.frequency.season:
        raise NotCovered(f"it needs {MIN_SEASONS * series.frequency.season} {series.frequency.name} observations")
    rows = Inputs(series, np.full(horizon, len(series)), series.ahead(horizon))
    return (rows.base + rows.log_offset) * np.exp(booster.predict(rows.features())) - rows.log_offset
