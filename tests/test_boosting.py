import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st

from wayvane_models.boosting import Booster

OBJECTIVES = ["reg:squarederror", "reg:logistic", "reg:absoluteerror"]


@given(st.integers(0, 100), st.integers(1, 9), st.sampled_from(OBJECTIVES), st.sampled_from([0, 1, 33, 200]))
def test_trees_answer_as_xgboost_itself_does(tmp_path_factory, seed, depth, objective, rows):
    random = np.random.default_rng(seed)
    features = random.integers(-3, 9, (400, 5)).astype(np.float32)
    features[random.random(features.shape) < 0.2] = np.nan
    label = (np.nan_to_num(features[:, 0], nan=8) * random.random(400) > 2) if seed else np.full(400, 0.3)
    params = {"objective": objective, "max_depth": depth, "nthread": 1}
    Booster.fit(params, 12, features, label).save(path := tmp_path_factory.mktemp("trees") / "trees.json")
    theirs = xgboost.Booster({"nthread": 1}, model_file=path).inplace_predict(features, predict_type="margin")
    np.testing.assert_allclose(Booster.load(path).predict(features[:rows]), theirs[:rows], atol=1e-5)


def test_rows_of_another_width_are_refused():
    with pytest.raises(ValueError, match="take 2 features"):
        Booster.fit({}, 1, np.eye(2), np.ones(2)).predict(np.eye(3))
