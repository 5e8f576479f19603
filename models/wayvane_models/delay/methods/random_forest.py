"""`random-forest`: one forest over the five grades, tuned by GWOGOA (Tu, Chen, Yang and Yang)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from wayvane_models.delay.curves import Curves, logit
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import Floats, Ints
from wayvane_models.delay.features.describe import Features, Names
from wayvane_models.delay.methods.prior import Prior
from wayvane_models.processes import cores
from wayvane_models.runtime.onnx_model import OnnxModel

CASES = 25_000
"""Of each stage."""
LEAF = 20
MISSING = -9999
PRIOR_SHARE = 0.01
"""Mixed in because a grade that no tree votes for is rare, not impossible."""

ForestParams = dict[str, int]


@dataclass(frozen=True)
class Forest:
    names: Names
    knots: Ints
    within_grades: Floats
    """For each grade that the forest knows, the chance of each knot's delay or more."""
    trees: OnnxModel

    @classmethod
    def fit(cls, samples: dict[Stage, Sample], shape: ForestParams, prior: Prior, cuts: Ints, seed: int) -> Self:
        names = names_of(samples)
        inputs, delays = pooled([sample.arrived().thinned(CASES) for sample in samples.values()], names)
        forest = grow(shape, inputs, np.digitize(delays, cuts), seed, cores())
        within = (1 - PRIOR_SHARE) * prior.within_grades(cuts)[forest.classes_] + PRIOR_SHARE * prior.chances
        return cls(names, prior.knots, within, OnnxModel.from_sklearn(forest, inputs[:: len(inputs) // 256 + 1]))

    @classmethod
    def load(cls, saved: dict[str, Any], folder: Path) -> Self:
        trees = OnnxModel.load(folder / "random-forest.onnx")
        return cls(tuple(saved["names"]), np.array(saved["knots"]), np.array(saved["within_grades"]), trees)

    def save(self, folder: Path) -> dict[str, Any]:
        self.trees.save(folder / "random-forest.onnx")
        return {"names": self.names, "knots": self.knots, "within_grades": self.within_grades}

    def curves(self, stage: Stage, features: Features) -> Curves:
        shares = self.trees.predict(_inputs(features, self.names))
        return Curves.through(self.knots, logit(shares @ self.within_grades))


def grow(shape: ForestParams, inputs: Floats, grades: Ints, seed: int, threads: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(**shape, min_samples_leaf=LEAF, random_state=seed, n_jobs=threads).fit(inputs, grades)


def names_of(samples: dict[Stage, Sample]) -> Names:
    return tuple(sorted({name for sample in samples.values() for name in sample.names}))


def pooled(samples: Sequence[Sample], names: Names) -> tuple[Floats, Floats]:
    inputs = np.vstack([_inputs(sample.features, names) for sample in samples])
    return inputs, np.concatenate([sample.delays for sample in samples])


def _inputs(features: Features, names: Names) -> Floats:
    lacking = tuple(sorted(set(names) - set(features.names)))
    blank = Features(lacking, np.full((len(features.matrix), len(lacking)), np.nan, np.float32))
    return np.nan_to_num((features | blank).table(names), nan=MISSING)
