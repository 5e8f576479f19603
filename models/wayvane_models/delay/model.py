"""The trained methods of one artifact, and their forecasts."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from wayvane_models.core.features import Features
from wayvane_models.core.model import Fitted
from wayvane_models.core.persistence import Saveable
from wayvane_models.delay.cancellations import Cancellations
from wayvane_models.delay.data.cases import Cases, Stage
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import Ints, RecordArray
from wayvane_models.delay.features.describe import features_of
from wayvane_models.delay.features.target_encoding import TargetEncoding
from wayvane_models.delay.forecasts import FORECAST, read_off
from wayvane_models.delay.method import BASELINE, Method


@dataclass(frozen=True)
class Model(Fitted, Saveable):
    task = "delay"
    method_type = Method

    methods: dict[str, Method]
    cuts: Ints
    encoding: TargetEncoding
    cancellations: dict[Stage, Cancellations]
    typical: dict[Stage, dict[str, float]]
    """Each feature's median, for the stages that training had enough cases of. The prior answers at the others."""

    @cached_property
    def labels(self) -> list[str]:
        cuts = self.cuts.tolist()
        between = (f"{low}-{high - 1} min" for low, high in pairwise(cuts))
        return [f"under {cuts[0]} min", *between, f"{cuts[-1]} min or more"]

    def covers(self, method: str, stage: Stage) -> bool:
        return method != BASELINE and stage in self.typical

    def features(self, history: History, stage: Stage, cases: Cases) -> Features:
        features = features_of(history, stage, cases)
        return features | self.encoding.describe(cases.flights) if stage == Stage.SCHEDULE else features

    def forecast(self, history: History, cases: Cases, method: str) -> RecordArray:
        """Of `FORECAST`."""
        forecasts, prior = np.zeros(len(cases), FORECAST), self.method(BASELINE)
        for stage, rows, batch in cases.batches():
            if self.covers(method, stage):
                features = self.features(history, stage, batch)
                curves = self.methods[method].curves(stage, features)
                if stage != Stage.DEPARTED:
                    forecasts["cancellation"][rows] = self.cancellations[stage].chances(features)
            else:
                curves = prior.curves(stage, features := Features((), np.empty((len(rows), 0), np.float32)))
                forecasts["cancellation"][rows] = prior.cancelled * (stage != Stage.DEPARTED)
                forecasts["fell_back"][rows] = method != BASELINE
            read_off(curves, self.cuts, batch.flights.records, batch.views.records, features.matrix, rows, forecasts)
        return RecordArray(forecasts)
