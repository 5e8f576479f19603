import json

import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from joblib import cpu_count

from wayvane_models.processes import cores
from wayvane_models.runtime.boosting import Booster

OBJECTIVES = ["reg:squarederror", "reg:logistic", "reg:absoluteerror"]


@given(st.integers(0, 100), st.integers(1, 9), st.sampled_from(OBJECTIVES), st.sampled_from([0, 1, 33, 200]))
def test_trees_answer_as_xgboost_itself_does(seed, depth, objective, rows):
    random = np.random.default_rng(seed)
    features = random.integers(-3, 9, (400, 5)).astype(np.float32)
    features[random.random(features.shape) < 0.2] = np.nan
    label = (np.nan_to_num(features[:, 0], nan=8) * random.random(400) > 2) if seed else np.full(400, 0.3)
    params = {"objective": objective, "max_depth": depth, "nthread": 1}
    raw = Booster.fit(params, 12, features, label).raw
    theirs = xgboost.Booster({"nthread": 1}, model_file=bytearray(raw)).inplace_predict(features, predict_type="margin")
    np.testing.assert_allclose(Booster(raw).predict(features[:rows]), theirs[:rows], atol=1e-5)


def test_a_split_on_missing_alone_sends_only_the_missing_left():
    features = np.array([[np.nan], [0], [1]] * 10, np.float32)
    model = json.loads(Booster.fit({"max_depth": 1, "eta": 1}, 1, features, np.isnan(features[:, 0])).raw)
    (tree,) = model["learner"]["gradient_booster"]["model"]["trees"]
    tree["split_conditions"], tree["default_left"][0] = [-np.inf, 1, 2], 1  # as XGBoost 3.3 writes it
    booster = Booster(json.dumps(model).encode())
    np.testing.assert_allclose(booster.predict(features[:3]) - booster.base, [1, 2, 2], atol=1e-6)


@pytest.mark.parametrize(("setting", "threads"), [("4,2", 4), (" 3 ", 3), ("many", cpu_count()), ("0", cpu_count())])
def test_the_threads_are_those_of_the_outermost_level(monkeypatch, setting, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert cores() == threads


def test_rows_of_another_width_are_refused():
    with pytest.raises(ValueError, match="take 2 features"):
        Booster.fit({}, 1, np.eye(2), np.ones(2)).predict(np.eye(3))
