"""The trained methods of one artifact, and their forecasts."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import orjson

from wayvane_models.delay.boosted import Boosted
from wayvane_models.delay.cancellations import Cancellations
from wayvane_models.delay.cases import Cases, Stage
from wayvane_models.delay.curves import Curves, grade_shares
from wayvane_models.delay.flights import LATE
from wayvane_models.delay.forest import Forest
from wayvane_models.delay.habits import Habits
from wayvane_models.delay.history import History
from wayvane_models.delay.prior import Prior
from wayvane_models.delay.units import Columns, Floats, Ints, Mask

PRIOR, XGBOOST, FOREST = METHODS = ("prior", "xgboost", "random-forest")
LEARNERS: dict[str, type[Boosted] | type[Forest]] = {XGBOOST: Boosted, FOREST: Forest}
BEYOND_QUANTILES = np.array([0.5, 0.1])
"""The chances of more than the median, and of more than the 90th percentile."""


class Learner(Protocol):
    def curves(self, stage: Stage, features: Columns) -> Curves: ...

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights, and return the rest for the model's JSON."""


@dataclass(frozen=True)
class Forecast:
    """A row for each case. All but `cancellation` are about a flight that arrives."""

    probabilities: Floats
    late: Floats
    quantiles: Floats
    """The median and the 90th percentile of the delay."""
    cancellation: Floats
    used: dict[str, Mask]
    """Which kinds of information there were, besides the schedule."""
    fell_back: Mask
    """Where the prior answered in place of the method, which had not learned the stage."""


@dataclass(frozen=True)
class DelayModel:
    cuts: Ints
    default: str
    prior: Prior
    habits: Habits
    learners: dict[str, Learner]
    cancellations: dict[Stage, Cancellations]
    typical: dict[Stage, dict[str, float]]
    """Each feature's median, for the stages that training had enough cases of. The prior answers at the others."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = orjson.loads((folder / "model.json").read_bytes())
        return cls(
            np.array(saved["cuts"]),
            saved["default"],
            Prior.from_json(saved["prior"]),
            Habits.from_json(saved["habits"]),
            {name: LEARNERS[name].load(learner, folder) for name, learner in saved["learners"].items()},
            {Stage(int(stage)): Cancellations.from_json(part) for stage, part in saved["cancellations"].items()},
            {Stage(int(stage)): medians for stage, medians in saved["typical"].items()},
        )

    def save(self, folder: Path) -> None:
        saved = vars(self) | {"learners": {name: learner.save(folder) for name, learner in self.learners.items()}}
        options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
        (folder / "model.json").write_bytes(orjson.dumps(saved, option=options))

    @property
    def labels(self) -> list[str]:
        cuts = self.cuts.tolist()
        between = (f"{low}-{high - 1} min" for low, high in pairwise(cuts))
        return [f"under {cuts[0]} min", *between, f"{cuts[-1]} min or more"]

    def covers(self, method: str, stage: Stage) -> bool:
        return method != PRIOR and stage in self.typical

    def features(self, history: History, stage: Stage, cases: Cases) -> Columns:
        features = cases.describe(history, stage)
        return features | self.habits.describe(cases.flights) if stage == Stage.SCHEDULE else features

    def forecast(self, history: History, cases: Cases, method: str | None = None) -> Forecast:
        method, size = method or self.default, len(cases)
        delays = np.append(self.cuts, LATE)
        reached, quantiles, cancellation = np.empty((size, len(delays))), np.empty((size, 2)), np.zeros(size)
        used = dict(zip(INFORMATION, np.zeros((len(INFORMATION), size), bool), strict=True))
        fell_back = np.zeros(size, bool)
        for stage, rows, batch in cases.batches():
            if self.covers(method, stage):
                features = self.features(history, stage, batch)
                curves = self.learners[method].curves(stage, features)
                possible = curves.chances(batch.floor[:, None])
                if stage != Stage.DEPARTED:
                    cancellation[rows] = self.cancellations[stage].chances(features)
                for kind, present in _information(stage, batch, features).items():
                    used[kind][rows] = present
            else:
                curves, possible = self.prior.curves(len(rows)), np.ones((len(rows), 1))
                cancellation[rows] = self.prior.cancelled * (stage != Stage.DEPARTED)
                fell_back[rows] = method != PRIOR
            reached[rows] = np.minimum(curves.chances(delays) / possible, 1)
            quantiles[rows] = np.floor(curves.delays(possible * BEYOND_QUANTILES))
        return Forecast(grade_shares(reached[:, :-1]), reached[:, -1], quantiles, cancellation, used, fell_back)


INFORMATION = ("traffic", "weather", "aircraft", "overdue", "departure")


def _information(stage: Stage, cases: Cases, features: Columns) -> dict[str, Any]:
    if stage == Stage.SCHEDULE:
        return {}
    weather = (features["origin_weather.reported"] > 0) | (features["destination_weather.reported"] > 0)
    known = {"traffic": cases.live, "weather": weather, "departure": stage == Stage.DEPARTED}
    if stage == Stage.HOURS:
        known |= {"aircraft": ~np.isnan(features["aircraft.state_1"]), "overdue": features["departure.overdue"] > 0}
    return known
