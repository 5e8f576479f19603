"""`stacking`: a random forest and XGBoost under a second-level model (Shan, Wu and Chen). Its folds follow time."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.core.features import Names
from wayvane_models.fares.data.cases import NEAR_LEAD, Cases
from wayvane_models.fares.data.keys import Floats, day_of, series_of
from wayvane_models.fares.features.plain_prices import plain_inputs
from wayvane_models.fares.method import Method, RawQuantiles
from wayvane_models.names import ECONOMY
from wayvane_models.processes import cores
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.onnx_model import OnnxModel

FOLDS, MAX_CASES, CLIPPED = 5, 60_000, 0.005
MIN_RATIO = 0.05
"""Of a forecast to its starting price: the transform can give prices below zero."""
TREES = {"max_depth": 6, "eta": 0.08, "subsample": 0.7, "min_child_weight": 20, "max_bin": 64}


@dataclass(frozen=True)
class Stacking(Method):
    name = "stacking"
    scope = f"economy fares within {NEAR_LEAD} days of departure"
    features: Names
    forest: OnnxModel
    trees: Booster
    blend: list[float]
    """The weights of the forest and the trees, and the intercept."""
    johnson: list[float]
    """SciPy's a, b, loc and scale."""

    @staticmethod
    def covers(cases: Cases) -> NDArray[np.bool_]:
        return (cases.lead <= NEAR_LEAD) & (len(cases) > 0 and cases.per_source(_is_economy))

    @classmethod
    def fit(cls, cases: Cases, seed: int) -> Self:
        from scipy.stats import johnsonsu
        from sklearn.linear_model import Ridge

        cases = cases.at_most(MAX_CASES)
        features, unit = plain_inputs(cases)
        matrix, prices = features.matrix, cases.outcomes() / unit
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
        return cls(features.names, OnnxModel.from_sklearn(forest, matrix), trees, blend, johnson)

    def predict(self, cases: Cases) -> RawQuantiles:
        features, unit = plain_inputs(cases)
        matrix, (of_forest, of_trees, intercept) = features.table(self.features), self.blend
        normal = of_forest * self.forest.predict(matrix)[:, 0] + of_trees * self.trees.predict(matrix) + intercept
        a, b, loc, scale = self.johnson
        prices = (loc + scale * np.sinh((normal - a) / b)) * unit
        return RawQuantiles.around(cases, np.log(np.maximum(prices / cases.prices, MIN_RATIO)))

    def members(self) -> dict[str, Self]:
        return {"its forest": replace(self, blend=[1, 0, 0]), "its XGBoost": replace(self, blend=[0, 1, 0])}


def _is_economy(cases: Cases) -> NDArray[np.bool_]:
    series, place = np.unique(series_of(cases.keys), return_inverse=True)
    return np.array([cases.quotes.labels[each].market.cabin == ECONOMY for each in series], bool)[place]


def _first_level(matrix: Floats, target: NDArray[Any], seed: int) -> tuple[Any, Booster]:
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(
        40, min_samples_leaf=20, max_features=0.3, max_samples=0.5, n_jobs=cores(), random_state=seed
    )
    # Threads would add up the trees' predictions in another order each time.
    return forest.fit(matrix, target).set_params(n_jobs=1), Booster.fit(TREES | {"seed": seed}, 120, matrix, target)
