"""`xgboost`: at each stage, boosted trees say how late, and a small network gives the curve its shape.

Both learn only the part of the delay that is not already in plain sight: after pushback, the time gained on the
way; before it, what comes on top of a late aircraft. That takes far fewer trees than five classes do.
"""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from wayvane_models.boosting import Booster
from wayvane_models.delay.cases import Stage
from wayvane_models.delay.curves import KNOTS, Curves, grade_shares, sigmoid
from wayvane_models.delay.network import Network
from wayvane_models.delay.samples import Sample, table
from wayvane_models.delay.settings import Settings
from wayvane_models.delay.units import Columns, Floats, Ints
from wayvane_models.training import Options
from wayvane_models.tuning import Vector

TREES_SHARE = 0.65
"""The trees' say in how late a flight will be; the network has the rest. Together they beat either."""
GAIN_KNOTS = np.array([-90, -60, -45, -30, -20, -15, -10, -5, 0, 5, 10, 20, 30, 45, 90, 240])
OWN = re.compile(r"^(aircraft|departure|timetable|padding)|^record\.(flight|slot)|queue|lead")
RAISES = re.compile(r"^pace|_(dep_delay|arr_delay|cancelled|overdue|waiting|late)|\.(wind|rain|frost|snow|humid)")
LOWERS = re.compile(r"_gain|^padding|visibility|dryness|usual_turn")


@dataclass(frozen=True)
class Recipe:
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

    def tuned(self, position: Vector) -> Self:
        depth, log_rate, log_leaf, columns = position.tolist()
        return replace(self, depth=round(depth), rate=10**log_rate, leaf=10**log_leaf, columns=columns)


BOUNDS = ((2.5, 8.5), (-1.7, -0.7), (0, 2), (0.1, 0.8))
TUNING_CASES = 20_000
RECIPES = {
    Stage.SCHEDULE: Recipe(KNOTS, 15, 12, (16,), (0.8, 0.8), True, 60, 3, 0.1),
    Stage.DAY: Recipe(KNOTS, 15, 12, (16,), (0.8, 0.8), True, 120, 4, 0.1),
    Stage.HOURS: Recipe(KNOTS, 20, 15, (64, 32), (0.05, 0.4), False, 260, 6, 0.07, 5),
    Stage.DEPARTED: Recipe(GAIN_KNOTS, 0, 10, (64, 32), (0.1, 0.3), False, 200, 6, 0.1),
}


def _anchor(stage: Stage, features: Columns) -> Floats | int:
    """The delay in plain sight."""
    if stage == Stage.DEPARTED:
        return features["departure.delay"]
    if stage == Stage.HOURS:
        # A knock-on that rests on a flight that is not stored is less sure.
        knock_on = features["aircraft.knock_on"] * np.where(features["aircraft.elsewhere_1"] == 1, 0.4, 1)
        return np.fmax(knock_on, features["departure.overdue"]).round()
    return 0


@dataclass(frozen=True)
class Member:
    """The model of one stage."""

    stage: Stage
    names: list[str]
    knots: Ints
    network: Network
    trees: Booster

    @classmethod
    def fit(cls, stage: Stage, sample: Sample, recipe: Recipe, seed: int, network: Network | None = None) -> Self:
        names = list(sample.described)
        inputs = table(sample.features, names)
        excess = sample.delays - _anchor(stage, dict(zip(names, inputs.T, strict=True)))
        lateness = sigmoid((excess - recipe.middle) / recipe.width)
        targets = np.column_stack([excess[:, None] >= recipe.knots, lateness]).astype(np.float32)
        params = {
            "objective": "reg:logistic",
            "max_depth": recipe.depth,
            "eta": recipe.rate,
            "min_child_weight": recipe.leaf,
            "colsample_bynode": recipe.columns,
            "subsample": 0.7,
            "lambda": 20,
            "max_bin": 64,
            "seed": seed,
        }
        if recipe.monotone:
            params["monotone_constraints"] = tuple(bool(RAISES.search(n)) - bool(LOWERS.search(n)) for n in names)
        noise = np.where([bool(OWN.search(name)) for name in names], *recipe.noise)
        network = network or Network.fit(inputs, targets, recipe.hidden, noise, seed)
        return cls(stage, names, recipe.knots, network, Booster.fit(params, recipe.rounds, inputs, lateness))

    def curves(self, features: Columns) -> Curves:
        inputs = table(features, self.names)
        logits = self.network.predict(inputs)
        shift = TREES_SHARE * (self.trees.predict(inputs, predict_type="margin") - logits[:, -1])
        return Curves.through(self.knots, logits[:, :-1] + shift[:, None], _anchor(self.stage, features))


@dataclass(frozen=True)
class Boosted:
    members: dict[Stage, Member]

    @classmethod
    def fit(cls, samples: dict[Stage, Sample], recipes: dict[Stage, Recipe], options: Options) -> Self:
        members = {}
        for stage, sample in samples.items():
            members[stage] = Member.fit(stage, sample.arrived(), recipes[stage], options.seed)
            options.progress("Fitting xgboost", len(members) / len(samples))
        return cls(members)

    @classmethod
    def load(cls, saved: dict[str, Any], folder: Path) -> Self:
        members = {}
        for name, member in saved.items():
            trees, network = Booster.load(folder / f"xgboost-{name}.ubj"), Network.from_json(member["network"])
            stage = Stage[name.upper()]
            members[stage] = Member(stage, member["names"], np.array(member["knots"]), network, trees)
        return cls(members)

    def save(self, folder: Path) -> dict[str, Any]:
        saved = {}
        for stage, member in self.members.items():
            member.trees.save(folder / f"xgboost-{stage.name.lower()}.ubj")
            saved[stage.name.lower()] = {"names": member.names, "knots": member.knots, "network": member.network}
        return saved

    def curves(self, stage: Stage, features: Columns) -> Curves:
        return self.members[stage].curves(features)


def tune(stage: Stage, sample: Sample, settings: Settings, options: Options) -> Recipe:
    """GWOGOA searches on a part of the cases. Its find must then beat the default on all of them."""

    def judge(sample: Sample) -> partial[float]:
        earlier, later = sample.arrived().split()
        network = Member.fit(stage, earlier, replace(default, rounds=1), options.seed).network
        return partial(_loss, stage, earlier, later, network, settings, options.seed)

    default = RECIPES[stage]
    loss = partial(_loss_at, judge(sample.thinned(TUNING_CASES)), default)
    found = default.tuned(settings.search(loss, BOUNDS, options, f"Tuning xgboost ({stage.name.lower()})", map))
    return min(default, found, key=judge(sample))


def _loss(
    stage: Stage, earlier: Sample, later: Sample, network: Network, settings: Settings, seed: int, recipe: Recipe
) -> float:
    curves = Member.fit(stage, earlier, recipe, seed, network).curves(later.features)
    return settings.loss(grade_shares(curves.chances(settings.cuts)), later.delays)


def _loss_at(loss: partial[float], recipe: Recipe, position: Vector) -> float:
    return loss(recipe.tuned(position))
