"""`xgboost`: at each stage, boosted trees say how late, and a small network gives the curve its shape.

Both learn only the part of the delay that is not already in plain sight: after pushback, the time gained on the
way; before it, what comes on top of a late aircraft. That takes far fewer trees than five classes do.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from wayvane_models.delay.curves import KNOTS, Curves, sigmoid
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import Floats, Ints
from wayvane_models.delay.features.describe import Features, Names
from wayvane_models.delay.network import Network
from wayvane_models.engine import Engine
from wayvane_models.runtime.boosting import Booster
from wayvane_models.training import Options

TREES_SHARE = 0.65
"""The trees' say in how late a flight will be; the network has the rest. Together they beat either."""
GAIN_KNOTS = np.array([-90, -60, -45, -30, -20, -15, -10, -5, 0, 5, 10, 20, 30, 45, 90, 240])
OWN = re.compile(r"^(aircraft|departure|timetable|padding)|^record\.(flight|slot)|queue|lead")
RAISES = re.compile(r"^pace|_(dep_delay|arr_delay|cancelled|overdue|waiting|late)|\.(wind|rain|frost|snow|humid)")
LOWERS = re.compile(r"_gain|^padding|visibility|dryness|usual_turn")


@dataclass(frozen=True)
class BoostParams:
    knots: Ints
    middle: float
    width: float
    """The trees' target is a smooth step at `middle`, of this width: it tells more than a yes or no."""
    hidden: tuple[int, ...]
    noise: tuple[float, float]
    """On the network's inputs: those that are the flight's own, and those that it shares with its day."""
    monotone: bool
    """Far ahead the signal is faint, and trees need telling that worse conditions never help."""
    rounds: int
    depth: int
    rate: float
    leaf: float = 10
    columns: float = 0.3


BOOST_PARAMS = {
    Stage.SCHEDULE: BoostParams(KNOTS, 15, 12, (16,), (0.8, 0.8), True, 60, 3, 0.1),
    Stage.DAY: BoostParams(KNOTS, 15, 12, (16,), (0.8, 0.8), True, 120, 4, 0.1),
    Stage.HOURS: BoostParams(KNOTS, 20, 15, (64, 32), (0.05, 0.4), False, 260, 6, 0.07, 5),
    Stage.DEPARTED: BoostParams(GAIN_KNOTS, 0, 10, (64, 32), (0.1, 0.3), False, 200, 6, 0.1),
}


def _anchor(stage: Stage, features: Features) -> Floats | int:
    """The delay in plain sight."""
    if stage == Stage.DEPARTED:
        return features["departure.delay"]
    if stage == Stage.HOURS:
        # A knock-on that rests on a flight that is not stored is less sure.
        knock_on = features["aircraft.knock_on"] * np.where(features["aircraft.elsewhere_1"] == 1, 0.4, 1)
        return np.fmax(knock_on, features["departure.overdue"]).round()
    return 0


@dataclass(frozen=True)
class StageDataset:
    """What the trees and the network of one stage are to learn."""

    stage: Stage
    features: Features
    excess: Floats
    seed: int

    @classmethod
    def of(cls, stage: Stage, arrivals: Sample, seed: int) -> Self:
        features = arrivals.features
        return cls(stage, features, arrivals.delays - _anchor(stage, features), seed)

    @property
    def lateness(self) -> Floats:
        params_ = BOOST_PARAMS[self.stage]
        return sigmoid((self.excess - params_.middle) / params_.width)

    def network(self) -> Network:
        params_ = BOOST_PARAMS[self.stage]
        targets = np.column_stack([self.excess[:, None] >= params_.knots, self.lateness]).astype(np.float32)
        noise = np.where([bool(OWN.search(name)) for name in self.features.names], *params_.noise)
        return Network.fit(self.features.matrix, targets, params_.hidden, noise, self.seed)

    def params(self, params_: BoostParams) -> dict[str, Any]:
        params = {
            "objective": "reg:logistic",
            "max_depth": params_.depth,
            "learning_rate": params_.rate,
            "min_child_weight": params_.leaf,
            "colsample_bynode": params_.columns,
            "subsample": 0.7,
            "reg_lambda": 20,
            "max_bin": 64,
            "random_state": self.seed,
        }
        signs = tuple(bool(RAISES.search(name)) - bool(LOWERS.search(name)) for name in self.features.names)
        return params | {"monotone_constraints": signs} if params_.monotone else params


@dataclass(frozen=True)
class StageModel:
    """The model of one stage."""

    stage: Stage
    names: Names
    knots: Ints
    network: Network
    trees: Booster

    def curves(self, features: Features) -> Curves:
        inputs = features.table(self.names)
        logits = self.network.predict(inputs)
        shift = TREES_SHARE * (self.trees.predict(inputs) - logits[:, -1])
        return Curves.through(self.knots, logits[:, :-1] + shift[:, None], _anchor(self.stage, features))


@dataclass(frozen=True)
class Boosted:
    stages: dict[Stage, StageModel]

    @classmethod
    def fit(
        cls, samples: dict[Stage, Sample], tuned: dict[Stage, BoostParams], options: Options, engine: Engine
    ) -> Self:
        stages = {}
        for stage, sample in samples.items():
            dataset, params_ = StageDataset.of(stage, sample.arrived(), options.seed), tuned[stage]
            trees = engine.boost(dataset.params(params_), params_.rounds, dataset.features.matrix, dataset.lateness)
            stages[stage] = StageModel(stage, sample.names, params_.knots, dataset.network(), trees)
            options.progress("Fitting xgboost", len(stages) / len(samples))
        return cls(stages)

    @classmethod
    def load(cls, saved: dict[str, Any], folder: Path) -> Self:
        stages = {}
        for name, model in saved.items():
            trees, network = Booster.load(folder / f"xgboost-{name}.trees.json"), Network.from_json(model["network"])
            stage = Stage[name.upper()]
            stages[stage] = StageModel(stage, tuple(model["names"]), np.array(model["knots"]), network, trees)
        return cls(stages)

    def save(self, folder: Path) -> dict[str, Any]:
        saved = {}
        for stage, model in self.stages.items():
            model.trees.save(folder / f"xgboost-{stage.name.lower()}.trees.json")
            saved[stage.name.lower()] = {"names": model.names, "knots": model.knots, "network": model.network}
        return saved

    def curves(self, stage: Stage, features: Features) -> Curves:
        return self.stages[stage].curves(features)
