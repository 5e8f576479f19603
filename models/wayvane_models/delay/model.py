"""The trained methods of one artifact, and their forecasts."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import orjson

from wayvane_models.delay.cancellations import Cancellations
from wayvane_models.delay.curves import Curves
from wayvane_models.delay.data.cases import Cases, Stage
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import Ints, RecordArray
from wayvane_models.delay.features.describe import Features
from wayvane_models.delay.features.target_encoding import TargetEncoding
from wayvane_models.delay.forecasts import FORECAST, read_off
from wayvane_models.delay.methods.prior import Prior
from wayvane_models.delay.methods.random_forest import Forest
from wayvane_models.delay.methods.xgboost import Boosted

PRIOR, XGBOOST, FOREST = METHODS = ("prior", "xgboost", "random-forest")
LEARNERS: dict[str, type[Boosted] | type[Forest]] = {XGBOOST: Boosted, FOREST: Forest}


class Method(Protocol):
    def curves(self, stage: Stage, features: Features) -> Curves: ...

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights, and return the rest for the model's JSON."""


@dataclass(frozen=True)
class DelayModel:
    cuts: Ints
    default: str
    prior: Prior
    encoding: TargetEncoding
    learners: dict[str, Method]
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
            TargetEncoding.from_json(saved["habits"]),
            {name: LEARNERS[name].load(learner, folder) for name, learner in saved["learners"].items()},
            {Stage(int(stage)): Cancellations.from_json(part) for stage, part in saved["cancellations"].items()},
            {Stage(int(stage)): medians for stage, medians in saved["typical"].items()},
        )

    def save(self, folder: Path) -> None:
        saved = {field.name: getattr(self, field.name) for field in fields(self)}
        saved["habits"] = saved.pop("encoding")
        saved |= {"learners": {name: learner.save(folder) for name, learner in self.learners.items()}}
        options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
        (folder / "model.json").write_bytes(orjson.dumps(saved, option=options))

    @cached_property
    def labels(self) -> list[str]:
        cuts = self.cuts.tolist()
        between = (f"{low}-{high - 1} min" for low, high in pairwise(cuts))
        return [f"under {cuts[0]} min", *between, f"{cuts[-1]} min or more"]

    def covers(self, method: str, stage: Stage) -> bool:
        return method != PRIOR and stage in self.typical

    def features(self, history: History, stage: Stage, cases: Cases) -> Features:
        features = Features.of(history, stage, cases)
        return features | self.encoding.describe(cases.flights) if stage == Stage.SCHEDULE else features

    def forecast(self, history: History, cases: Cases, method: str | None = None) -> RecordArray:
        """Of `FORECAST`."""
        method, forecasts = method or self.default, np.zeros(len(cases), FORECAST)
        for stage, rows, batch in cases.batches():
            if self.covers(method, stage):
                features = self.features(history, stage, batch)
                curves, matrix = self.learners[method].curves(stage, features), features.matrix
                if stage != Stage.DEPARTED:
                    forecasts["cancellation"][rows] = self.cancellations[stage].chances(features)
            else:
                curves, matrix = self.prior.curves(len(rows)), np.empty((len(rows), 0), np.float32)
                forecasts["cancellation"][rows] = self.prior.cancelled * (stage != Stage.DEPARTED)
                forecasts["fell_back"][rows] = method != PRIOR
            read_off(curves, self.cuts, batch.flights.records, batch.views.records, matrix, rows, forecasts)
        return RecordArray(forecasts)
