"""GWOGOA's searches for the settings of XGBoost and of the random forest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from wayvane_models.delay.curves import grade_shares
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import Floats
from wayvane_models.delay.features.describe import Features
from wayvane_models.delay.methods import random_forest as forest
from wayvane_models.delay.methods.xgboost import BOOST_PARAMS, BoostParams, StageDataset, StageModel
from wayvane_models.delay.network import Network
from wayvane_models.delay.settings import Settings
from wayvane_models.engine import Engine
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.tuning import Loss, Vector, gwogoa
from wayvane_models.training import Options

RECIPE_BOUNDS = ((2.5, 8.5), (-1.7, -0.7), (0, 2), (0.1, 0.8))
SHAPE_BOUNDS = {"n_estimators": (20, 120), "max_features": (4, 40), "max_depth": (4, 20)}
RECIPE_CASES, SHAPE_CASES = 20_000, 2_000
"""Of each stage."""


@dataclass(frozen=True)
class Tuner:
    settings: Settings
    options: Options
    engine: Engine

    def params_(self, stage: Stage, sample: Sample) -> BoostParams:
        """It searches on a part of the cases. Its find must then beat the default on all of them."""
        part = BoostObjective.of(
            stage, sample.thinned(self.settings.sample * RECIPE_CASES), self.settings, self.options
        )
        step = f"Tuning xgboost ({stage.name.lower()})"
        found = part.recipe_at(self._search(part, RECIPE_BOUNDS, lambda position: position[0], step))
        with self.engine.repeating(BoostObjective.of(stage, sample, self.settings, self.options).loss) as losses:
            usual, tuned = losses([BOOST_PARAMS[stage], found])
        return found if tuned < usual else BOOST_PARAMS[stage]

    def shape(self, samples: dict[Stage, Sample]) -> forest.ForestParams:
        parts = (sample.arrived().thinned(self.settings.sample * SHAPE_CASES).split() for sample in samples.values())
        earlier, later = (forest.pooled(part, forest.names_of(samples)) for part in zip(*parts, strict=True))
        loss = partial(_forest_loss, *earlier, *later, self.settings, self.options.seed)
        return _shape_at(self._search(loss, [*SHAPE_BOUNDS.values()], np.prod, "Tuning random-forest"))

    def _search(
        self, loss: Loss, bounds: Sequence[tuple[float, float]], effort: Callable[[Vector], float], step: str
    ) -> Vector:
        rounds, iterations = count(1), self.settings.iterations
        with self.engine.repeating(loss) as losses:

            def evaluate(_: Loss, swarm: Sequence[Vector]) -> Vector:
                """The longest fits go first, so that no core waits long for the last one."""
                order = np.argsort([-effort(position) for position in swarm])
                found = np.array(losses([swarm[place] for place in order]))
                self.options.progress(step, next(rounds) / (iterations + 1))
                return found[order.argsort()]

            (lower, upper), size = zip(*bounds, strict=True), self.settings.population
            search = gwogoa(
                loss, lower, upper, population=size, iterations=iterations, seed=self.options.seed, map=evaluate
            )
        return search.best


@dataclass(frozen=True)
class BoostObjective:
    """Fits trees on the earlier cases, beside a network that stays the same, and scores them on the later ones."""

    dataset: StageDataset
    network: Network
    later: Features
    later_delays: Floats
    settings: Settings

    @classmethod
    def of(cls, stage: Stage, sample: Sample, settings: Settings, options: Options) -> "BoostObjective":
        earlier, later = sample.arrived().split()
        dataset = StageDataset.of(stage, earlier, options.seed)
        return cls(dataset, dataset.network(), later.features, later.delays, settings)

    def __call__(self, position: Vector) -> float:
        return self.loss(self.recipe_at(position))

    def recipe_at(self, position: Vector) -> BoostParams:
        depth, log_rate, log_leaf, columns = position.tolist()
        usual = BOOST_PARAMS[self.dataset.stage]
        return replace(usual, depth=round(depth), rate=10**log_rate, leaf=10**log_leaf, columns=columns)

    def loss(self, params_: BoostParams) -> float:
        dataset = self.dataset
        trees = Booster.fit(
            dataset.params(params_) | {"nthread": 1}, params_.rounds, dataset.features.matrix, dataset.lateness
        )
        curves = StageModel(dataset.stage, dataset.features.names, params_.knots, self.network, trees).curves(
            self.later
        )
        return self.settings.loss(grade_shares(curves.chances(self.settings.cuts)), self.later_delays)


def _forest_loss(
    inputs: Floats, delays: Floats, later: Floats, later_delays: Floats, settings: Settings, seed: int, position: Vector
) -> float:
    trees = forest.grow(_shape_at(position), inputs, np.digitize(delays, settings.cuts), seed, threads=1)
    probabilities = np.zeros((len(later), len(settings.cuts) + 1))
    probabilities[:, trees.classes_] = trees.predict_proba(later)
    return settings.loss(probabilities, later_delays)


def _shape_at(position: Vector) -> forest.ForestParams:
    return dict(zip(SHAPE_BOUNDS, map(round, position.tolist()), strict=True))
