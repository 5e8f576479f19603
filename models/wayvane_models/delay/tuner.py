"""GWOGOA's searches for the settings of XGBoost and of the random forest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from wayvane_models.boosting import Booster
from wayvane_models.delay import forest
from wayvane_models.delay.boosted import RECIPES, Exercise, Member, Recipe
from wayvane_models.delay.cases import Stage
from wayvane_models.delay.curves import grade_shares
from wayvane_models.delay.features import Features
from wayvane_models.delay.network import Network
from wayvane_models.delay.samples import Sample
from wayvane_models.delay.settings import Settings
from wayvane_models.delay.units import Floats
from wayvane_models.engine import Engine
from wayvane_models.training import Options
from wayvane_models.tuning import Loss, Vector, gwogoa

RECIPE_BOUNDS = ((2.5, 8.5), (-1.7, -0.7), (0, 2), (0.1, 0.8))
SHAPE_BOUNDS = {"n_estimators": (20, 120), "max_features": (4, 40), "max_depth": (4, 20)}
RECIPE_CASES, SHAPE_CASES = 20_000, 2_000
"""Of each stage."""


@dataclass(frozen=True)
class Tuner:
    settings: Settings
    options: Options
    engine: Engine

    def recipe(self, stage: Stage, sample: Sample) -> Recipe:
        """It searches on a part of the cases. Its find must then beat the default on all of them."""
        part = RecipeJudge.of(stage, sample.thinned(self.settings.sample * RECIPE_CASES), self.settings, self.options)
        step = f"Tuning xgboost ({stage.name.lower()})"
        found = part.recipe_at(self._search(part, RECIPE_BOUNDS, lambda position: position[0], step))
        with self.engine.repeating(RecipeJudge.of(stage, sample, self.settings, self.options).loss) as losses:
            usual, tuned = losses([RECIPES[stage], found])
        return found if tuned < usual else RECIPES[stage]

    def shape(self, samples: dict[Stage, Sample]) -> forest.Shape:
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
class RecipeJudge:
    """Fits trees on the earlier cases, beside a network that stays the same, and scores them on the later ones."""

    exercise: Exercise
    network: Network
    later: Features
    later_delays: Floats
    settings: Settings

    @classmethod
    def of(cls, stage: Stage, sample: Sample, settings: Settings, options: Options) -> "RecipeJudge":
        earlier, later = sample.arrived().split()
        exercise = Exercise.of(stage, earlier, options.seed)
        return cls(exercise, exercise.network(), later.features, later.delays, settings)

    def __call__(self, position: Vector) -> float:
        return self.loss(self.recipe_at(position))

    def recipe_at(self, position: Vector) -> Recipe:
        depth, log_rate, log_leaf, columns = position.tolist()
        usual = RECIPES[self.exercise.stage]
        return replace(usual, depth=round(depth), rate=10**log_rate, leaf=10**log_leaf, columns=columns)

    def loss(self, recipe: Recipe) -> float:
        exercise = self.exercise
        trees = Booster.fit(
            exercise.params(recipe) | {"nthread": 1}, recipe.rounds, exercise.features.matrix, exercise.lateness
        )
        curves = Member(exercise.stage, exercise.features.names, recipe.knots, self.network, trees).curves(self.later)
        return self.settings.loss(grade_shares(curves.chances(self.settings.cuts)), self.later_delays)


def _forest_loss(
    inputs: Floats, delays: Floats, later: Floats, later_delays: Floats, settings: Settings, seed: int, position: Vector
) -> float:
    trees = forest.grow(_shape_at(position), inputs, np.digitize(delays, settings.cuts), seed, threads=1)
    probabilities = np.zeros((len(later), len(settings.cuts) + 1))
    probabilities[:, trees.classes_] = trees.predict_proba(later)
    return settings.loss(probabilities, later_delays)


def _shape_at(position: Vector) -> forest.Shape:
    return dict(zip(SHAPE_BOUNDS, map(round, position.tolist()), strict=True))
