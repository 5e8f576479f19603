"""`random-forest`: one forest over the five grades, tuned by GWOGOA (Tu, Chen, Yang and Yang)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from wayvane_models.core.features import Features, Names
from wayvane_models.delay.curves import Curves, logit
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import Floats, Ints
from wayvane_models.delay.method import Fit, Method
from wayvane_models.delay.methods.prior import Prior
from wayvane_models.delay.settings import Settings
from wayvane_models.processes import cores
from wayvane_models.runtime.onnx_model import CHECKED_ROWS, OnnxModel
from wayvane_models.runtime.tuning import Vector

CASES, TUNING_CASES = 25_000, 2_000
"""Of each stage."""
BOUNDS = {"n_estimators": (20, 120), "max_features": (4, 40), "max_depth": (4, 20)}
MIN_LEAF = 20
MISSING = -9999
PRIOR_SHARE = 0.01
"""Mixed in because a grade that no tree votes for is rare, not impossible."""


class ForestParams(NamedTuple):
    n_estimators: int
    max_features: int
    max_depth: int

    def __str__(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self._asdict().items())


class Pooled(NamedTuple):
    """The cases of all stages together."""

    inputs: Floats
    delays: Floats

    @classmethod
    def of(cls, samples: Iterable[Sample], names: Names) -> Self:
        inputs, delays = zip(*((_inputs(sample.features, names), sample.delays) for sample in samples), strict=True)
        return cls(np.vstack(inputs), np.concatenate(delays))

    def forest(self, params: ForestParams, cuts: Ints, seed: int, threads: int) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            **params._asdict(), min_samples_leaf=MIN_LEAF, random_state=seed, n_jobs=threads
        )
        return forest.fit(self.inputs, np.digitize(self.delays, cuts))


@dataclass(frozen=True)
class RandomForest(Method):
    name = "random-forest"

    features: Names
    knots: Ints
    within_grades: Floats
    """For each grade that the forest knows, the chance of each knot's delay or more."""
    trees: OnnxModel

    @classmethod
    def fit(cls, fit: Fit) -> Self:
        names = _all_names(fit)
        params, prior, cuts = fit.tuner.once(cls.name, partial(tuned, fit)), Prior.fit(fit), fit.settings.cuts
        cases = Pooled.of((sample.arrived().thinned(CASES) for sample in fit.samples.values()), names)
        forest = cases.forest(params, cuts, fit.options.seed, cores())
        within = (1 - PRIOR_SHARE) * prior.within_grades(cuts)[forest.classes_] + PRIOR_SHARE * prior.chances
        trees = OnnxModel.from_sklearn(forest, cases.inputs[:: len(cases.inputs) // CHECKED_ROWS + 1])
        return cls(names, prior.knots, within, trees)

    def curves(self, stage: Stage, features: Features) -> Curves:
        shares = self.trees.predict(_inputs(features, self.features))
        return Curves.through(self.knots, logit(shares @ self.within_grades))


def tuned(fit: Fit) -> ForestParams:
    parts = (sample.arrived().thinned(fit.settings.sample * TUNING_CASES).split() for sample in fit.samples.values())
    earlier, later = (Pooled.of(part, _all_names(fit)) for part in zip(*parts, strict=True))
    loss = partial(_loss, earlier, later, fit.settings, fit.options.seed)
    return _params_at(fit.tuner.search(RandomForest.name, loss, [*BOUNDS.values()], effort=np.prod))


def _loss(earlier: Pooled, later: Pooled, settings: Settings, seed: int, position: Vector) -> float:
    forest = earlier.forest(_params_at(position), settings.cuts, seed, threads=1)
    probabilities = np.zeros((len(later.inputs), len(settings.cuts) + 1))
    probabilities[:, forest.classes_] = forest.predict_proba(later.inputs)
    return settings.loss(probabilities, later.delays)


def _all_names(fit: Fit) -> Names:
    return tuple(sorted({name for sample in fit.samples.values() for name in sample.names}))


def _params_at(position: Vector) -> ForestParams:
    return ForestParams(*map(round, position.tolist()))


def _inputs(features: Features, names: Names) -> Floats:
    lacking = tuple(sorted(set(names) - set(features.names)))
    blank = Features(lacking, np.full((len(features.matrix), len(lacking)), np.nan, np.float32))
    return np.nan_to_num((features | blank).table(names), nan=MISSING)
