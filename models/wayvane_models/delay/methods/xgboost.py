"""`xgboost`: at each stage, boosted trees say how late, and a small network gives the curve its shape."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from wayvane_models.core.features import Features
from wayvane_models.delay.curves import Curves, grade_shares
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import Floats
from wayvane_models.delay.method import Fit, Method
from wayvane_models.delay.methods._stage_model import BOOST_PARAMS, BoostParams, StageDataset, StageModel
from wayvane_models.delay.network import Network
from wayvane_models.delay.settings import Settings
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.tuning import Vector

BOUNDS = {"depth": (2.5, 8.5), "log10 rate": (-1.7, -0.7), "log10 leaf": (0, 2), "columns": (0.1, 0.8)}
TUNING_CASES = 20_000


@dataclass(frozen=True)
class Xgboost(Method):
    name = "xgboost"
    always_tried = True

    stages: dict[Stage, StageModel]

    @classmethod
    def fit(cls, fit: Fit) -> Self:
        stages = {}
        for stage, sample in fit.samples.items():
            params, name = BOOST_PARAMS[stage], f"xgboost ({stage.name.lower()})"
            if fit.options.tune:
                params = fit.tuner.once(name, partial(tuned, name, stage, sample, fit))
            dataset = StageDataset.of(stage, sample.arrived(), fit.options.seed)
            trees = fit.engine.boost(dataset.settings(params), params.rounds, dataset.features.matrix, dataset.lateness)
            stages[stage] = StageModel(stage, sample.names, params.knots, dataset.network(), trees)
            fit.options.progress("Fitting xgboost", len(stages) / len(fit.samples))
        return cls(stages)

    def curves(self, stage: Stage, features: Features) -> Curves:
        return self.stages[stage].curves(features)


def tuned(name: str, stage: Stage, sample: Sample, fit: Fit) -> BoostParams:
    """The search is on a part of the cases. Its result must then beat the default on all of them."""
    part = Objective.of(stage, sample.thinned(fit.settings.sample * TUNING_CASES), fit)
    found = part.params_at(fit.tuner.search(name, part, [*BOUNDS.values()], effort=lambda position: position[0]))
    with fit.engine.repeating(Objective.of(stage, sample, fit).loss) as losses:
        usual, better = losses([BOOST_PARAMS[stage], found])
    return found if better < usual else BOOST_PARAMS[stage]


@dataclass(frozen=True)
class Objective:
    """Fits trees on the earlier cases, beside a network that stays the same, and scores them on the later ones."""

    dataset: StageDataset
    network: Network
    later: Features
    later_delays: Floats
    settings: Settings

    @classmethod
    def of(cls, stage: Stage, sample: Sample, fit: Fit) -> Self:
        earlier, later = sample.arrived().split()
        dataset = StageDataset.of(stage, earlier, fit.options.seed)
        return cls(dataset, dataset.network(), later.features, later.delays, fit.settings)

    def __call__(self, position: Vector) -> float:
        return self.loss(self.params_at(position))

    def params_at(self, position: Vector) -> BoostParams:
        depth, log_rate, log_leaf, columns = position.tolist()
        usual = BOOST_PARAMS[self.dataset.stage]
        return replace(usual, depth=round(depth), rate=10**log_rate, leaf=10**log_leaf, columns=columns)

    def loss(self, params: BoostParams) -> float:
        dataset, features = self.dataset, self.dataset.features
        trees = Booster.fit(dataset.settings(params) | {"nthread": 1}, params.rounds, features.matrix, dataset.lateness)
        curves = StageModel(dataset.stage, features.names, params.knots, self.network, trees).curves(self.later)
        return self.settings.loss(grade_shares(curves.chances(self.settings.cuts)), self.later_delays)
