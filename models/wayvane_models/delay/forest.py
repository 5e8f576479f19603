"""`random-forest`: one forest over the five grades, tuned by GWOGOA (Tu, Chen, Yang and Yang)."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from wayvane_models.compute import cores
from wayvane_models.delay.cases import Stage
from wayvane_models.delay.curves import Curves, logit
from wayvane_models.delay.prior import Prior
from wayvane_models.delay.samples import Sample, table
from wayvane_models.delay.settings import Settings
from wayvane_models.delay.units import Columns, Floats, Ints
from wayvane_models.portable import Portable
from wayvane_models.training import Options
from wayvane_models.tuning import Vector

BOUNDS = {"n_estimators": (20, 120), "max_features": (4, 40), "max_depth": (4, 20)}
CASES, TUNING_CASES = 25_000, 2_000
"""Of each stage."""
LEAF = 20
MISSING = -9999
PRIOR_SHARE = 0.01
"""Mixed in because a grade that no tree votes for is rare, not impossible."""

Shape = dict[str, int]


@dataclass(frozen=True)
class Forest:
    names: list[str]
    knots: Ints
    within_grades: Floats
    """For each grade that the forest knows, the chance of each knot's delay or more."""
    trees: Portable

    @classmethod
    def fit(cls, samples: dict[Stage, Sample], shape: Shape, prior: Prior, cuts: Ints, seed: int) -> Self:
        names = _names(samples)
        inputs, delays = _pooled([sample.arrived().thinned(CASES) for sample in samples.values()], names)
        forest = _grow(shape, inputs, np.digitize(delays, cuts), seed, cores())
        within = (1 - PRIOR_SHARE) * prior.within_grades(cuts)[forest.classes_] + PRIOR_SHARE * prior.chances
        return cls(names, prior.knots, within, Portable.from_sklearn(forest, inputs[:: len(inputs) // 256 + 1]))

    @classmethod
    def load(cls, saved: dict[str, Any], folder: Path) -> Self:
        trees = Portable.load(folder / "random-forest.onnx")
        return cls(saved["names"], np.array(saved["knots"]), np.array(saved["within_grades"]), trees)

    def save(self, folder: Path) -> dict[str, Any]:
        self.trees.save(folder / "random-forest.onnx")
        return {"names": self.names, "knots": self.knots, "within_grades": self.within_grades}

    def curves(self, stage: Stage, features: Columns) -> Curves:
        shares = self.trees.predict(_inputs(features, self.names))
        return Curves.through(self.knots, logit(shares @ self.within_grades))


def tune(samples: dict[Stage, Sample], settings: Settings, options: Options) -> Shape:
    parts = zip(*(sample.arrived().thinned(TUNING_CASES).split() for sample in samples.values()), strict=True)
    earlier, later = (_pooled(list(part), _names(samples)) for part in parts)
    loss = partial(_loss, *earlier, *later, settings, options.seed)
    with ThreadPoolExecutor(cores()) as threads:
        return _shape(settings.search(loss, [*BOUNDS.values()], options, "Tuning random-forest", threads.map))


def _loss(
    inputs: Floats, delays: Floats, later: Floats, later_delays: Floats, settings: Settings, seed: int, position: Vector
) -> float:
    forest = _grow(_shape(position), inputs, np.digitize(delays, settings.cuts), seed, 1)
    probabilities = np.zeros((len(later), len(settings.cuts) + 1))
    probabilities[:, forest.classes_] = forest.predict_proba(later)
    return settings.loss(probabilities, later_delays)


def _shape(position: Vector) -> Shape:
    return dict(zip(BOUNDS, map(round, position.tolist()), strict=True))


def _grow(shape: Shape, inputs: Floats, grades: Ints, seed: int, threads: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(**shape, min_samples_leaf=LEAF, random_state=seed, n_jobs=threads).fit(inputs, grades)


def _names(samples: dict[Stage, Sample]) -> list[str]:
    return sorted({name for sample in samples.values() for name in sample.described})


def _pooled(samples: list[Sample], names: list[str]) -> tuple[Floats, Floats]:
    inputs = np.vstack([_inputs(sample.features, names) for sample in samples])
    return inputs, np.concatenate([sample.delays for sample in samples])


def _inputs(features: Columns, names: list[str]) -> Floats:
    blank = np.full(len(next(iter(features.values()))), np.nan)
    return np.ascontiguousarray(np.nan_to_num(table(dict.fromkeys(names, blank) | features, names), nan=MISSING))
