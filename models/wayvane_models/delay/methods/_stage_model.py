"""The `xgboost` method's trees and network of one stage.

Both learn only the part of the delay that is not already in plain sight: after pushback, the time gained on the
way; before it, what comes on top of a late aircraft. That takes far fewer trees than five classes do.
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import numpy as np

from wayvane_models.core.features import Features, Names
from wayvane_models.delay.curves import KNOTS, Curves, sigmoid
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import Floats, Ints
from wayvane_models.delay.features.describe import DECLARED
from wayvane_models.delay.network import Network
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.compiled import compiled

TREES_SHARE = 0.65
"""The trees' say in how late a flight will be; the network has the rest. Together they beat either."""
GAIN_KNOTS = np.array([-90, -60, -45, -30, -20, -15, -10, -5, 0, 5, 10, 20, 30, 45, 90, 240])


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

    def __str__(self) -> str:
        tuned = {"eta": self.rate, "min_child_weight": self.leaf, "colsample_bynode": self.columns}
        return ", ".join([f"max_depth {self.depth}", *(f"{name} {value:.3g}" for name, value in tuned.items())])


_FAR_AHEAD = partial(BoostParams, KNOTS, middle=15, width=12, hidden=(16,), noise=(0.8, 0.8), monotone=True, rate=0.1)
_NEAR = partial(BoostParams, hidden=(64, 32), monotone=False, depth=6)
BOOST_PARAMS = {
    Stage.SCHEDULE: _FAR_AHEAD(rounds=60, depth=3),
    Stage.DAY: _FAR_AHEAD(rounds=120, depth=4),
    Stage.HOURS: _NEAR(KNOTS, middle=20, width=15, noise=(0.05, 0.4), rounds=260, rate=0.07, leaf=5),
    Stage.DEPARTED: _NEAR(GAIN_KNOTS, middle=0, width=10, noise=(0.1, 0.3), rounds=200, rate=0.1),
}
UNSEEN_LEG_SHARE = 0.4
"""A knock-on delay that rests on a flight that is not stored counts for so much."""


def _anchor(stage: Stage, features: Features) -> Floats | int:
    """The delay in plain sight."""
    if stage == Stage.DEPARTED:
        return features["departure.delay"]
    if stage == Stage.HOURS:
        _in_sight(features.matrix, _columns_in_sight(features.names), delays := np.empty(len(features.matrix)))
        return delays
    return 0


@cache
def _columns_in_sight(names: Names) -> tuple[int, ...]:
    return tuple(map(names.index, ("aircraft.knock_on", "aircraft.elsewhere_1", "departure.overdue")))


@compiled
def _in_sight(matrix: Floats, columns: tuple[int, ...], delays: Floats) -> None:
    knock_on, elsewhere, overdue = columns
    for case, row in enumerate(matrix):
        delays[case] = np.rint(np.fmax(row[knock_on] * (UNSEEN_LEG_SHARE if row[elsewhere] == 1 else 1), row[overdue]))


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
        params = BOOST_PARAMS[self.stage]
        return sigmoid((self.excess - params.middle) / params.width)

    def network(self) -> Network:
        params = BOOST_PARAMS[self.stage]
        targets = np.column_stack([self.excess[:, None] >= params.knots, self.lateness]).astype(np.float32)
        noise = np.where([not DECLARED[name].shared for name in self.features.names], *params.noise)
        return Network.fit(self.features.matrix, targets, params.hidden, noise, self.seed)

    def settings(self, params: BoostParams) -> dict[str, Any]:
        settings = {
            "objective": "reg:logistic",
            "max_depth": params.depth,
            "learning_rate": params.rate,
            "min_child_weight": params.leaf,
            "colsample_bynode": params.columns,
            "subsample": 0.7,
            "reg_lambda": 20,
            "max_bin": 64,
            "random_state": self.seed,
        }
        signs = tuple(DECLARED[name].monotone for name in self.features.names)
        return settings | {"monotone_constraints": signs} if params.monotone else settings


@dataclass(frozen=True)
class StageModel:
    """The model of one stage."""

    stage: Stage
    features: Names
    knots: Ints
    network: Network
    trees: Booster

    def curves(self, features: Features) -> Curves:
        inputs = features.table(self.features)
        logits = self.network.predict(inputs)
        shift = TREES_SHARE * (self.trees.predict(inputs) - logits[:, -1])
        return Curves.through(self.knots, logits[:, :-1] + shift[:, None], _anchor(self.stage, features))
