"""`stacking`: a random forest and XGBoost under a second-level model (Shan, Wu and Chen). Its folds follow time."""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.fares.data.cases import NEAR_LEAD, Cases
from wayvane_models.fares.data.keys import Floats, day_of, series_of
from wayvane_models.fares.features.plain_prices import guess_from, plain_inputs
from wayvane_models.fares.method import RawQuantiles
from wayvane_models.names.offers import ECONOMY
from wayvane_models.processes import cores
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.onnx_model import OnnxModel

FOLDS, MAX_CASES, CLIPPED = 5, 60_000, 0.005
TREES = {"max_depth": 6, "eta": 0.08, "subsample": 0.7, "min_child_weight": 20, "max_bin": 64}


@dataclass(frozen=True)
class Stacking:
    name: ClassVar[str] = "stacking"
    scope: ClassVar[str] = f"economy fares within {NEAR_LEAD} days of departure"
    forest: OnnxModel
    trees: Booster
    blend: list[float]
    """The weights of the forest and the trees, and the intercept."""
    johnson: list[float]
    """SciPy's a, b, loc and scale."""

    @staticmethod
    def covers(cases: Cases) -> NDArray[np.bool_]:
        series, place = np.unique(series_of(cases.keys), return_inverse=True)
        economy = np.array([cases.quotes.labels[each].cabin == ECONOMY for each in series], bool)
        return economy[place] & (cases.lead <= NEAR_LEAD)

    @classmethod
    def fit(cls, cases: Cases, seed: int) -> Self:
        from scipy.stats import johnsonsu
        from sklearn.linear_model import Ridge

        cases = cases.at_most(MAX_CASES)
        matrix, unit = plain_inputs(cases)
        prices = cases.outcomes() / unit
        prices = prices.clip(*np.quantile(prices, [CLIPPED, 1 - CLIPPED]))
        # Many prices are equal, and the likelihood would shrink onto them without a little noise.
        blurred = prices * np.random.default_rng(seed).lognormal(0, 0.03, len(prices))
        a, b, loc, scale = johnson = list(map(float, johnsonsu.fit(blurred)))
        normal = a + b * np.arcsinh((prices - loc) / scale)

        day = day_of(cases.keys)
        edges = np.append(np.quantile(day, np.arange(1, FOLDS + 1) / (FOLDS + 1)), np.inf)
        guesses, actual = [], []
        for start, end in pairwise(edges):
            before, fold = day + cases.ahead <= start, (day >= start) & (day < end)
            if before.any() and fold.any():
                forest, trees = _first_level(matrix[before], normal[before], seed)
                guesses.append(np.column_stack([forest.predict(matrix[fold]), trees.predict(matrix[fold])]))
                actual.append(normal[fold])
        blend = [0.5, 0.5, 0.0]
        if guesses:
            second = Ridge(positive=True).fit(np.concatenate(guesses), np.concatenate(actual))
            blend = [*map(float, second.coef_), float(second.intercept_)]
        forest, trees = _first_level(matrix, normal, seed)
        return cls(OnnxModel.from_sklearn(forest, matrix), trees, blend, johnson)

    @classmethod
    def load(cls, folder: Path) -> Self:
        numbers = json.loads((folder / "blend.json").read_text())
        return cls(OnnxModel.load(folder / "forest.onnx"), Booster.load(folder / "trees.json"), **numbers)

    def save(self, folder: Path) -> None:
        self.forest.save(folder / "forest.onnx")
        self.trees.save(folder / "trees.json")
        (folder / "blend.json").write_text(json.dumps({"blend": self.blend, "johnson": self.johnson}))

    def predict(self, cases: Cases) -> RawQuantiles:
        matrix, unit = plain_inputs(cases)
        of_forest, of_trees, intercept = self.blend
        normal = of_forest * self.forest.predict(matrix)[:, 0] + of_trees * self.trees.predict(matrix) + intercept
        a, b, loc, scale = self.johnson
        return guess_from(cases, (loc + scale * np.sinh((normal - a) / b)) * unit)


def _first_level(matrix: Floats, target: NDArray[Any], seed: int) -> tuple[Any, Booster]:
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(
        40, min_samples_leaf=20, max_features=0.3, max_samples=0.5, n_jobs=cores(), random_state=seed
    )
    # Threads would add up the trees' predictions in another order each time.
    return forest.fit(matrix, target).set_params(n_jobs=1), Booster.fit(TREES | {"seed": seed}, 120, matrix, target)
