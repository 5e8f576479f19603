"""The chance that a flight is cancelled, which every learned method shares."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.core.features import Features, Names
from wayvane_models.delay.curves import sigmoid
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import Floats
from wayvane_models.delay.network import Network

NOISE = 0.8
"""On every input: cancellations come in a few storms, which are easily learned by heart."""
BLIND_TO = ("aircraft.", "departure.")
"""History lacks the aircraft of cancelled flights, and never shows them overdue. Neither may pass for a sign."""


@dataclass(frozen=True)
class Cancellations:
    features: Names
    network: Network

    @classmethod
    def fit(cls, sample: Sample, seed: int) -> Self:
        sample = sample[sample.cases.views.moment < sample.cases.flights.due]
        names = tuple(name for name in sample.names if not name.startswith(BLIND_TO))
        cancelled = sample.cases.flights.cancelled[:, None].astype(np.float32)
        return cls(names, Network.fit(sample.features.table(names), cancelled, (8,), np.full(len(names), NOISE), seed))

    def chances(self, features: Features) -> Floats:
        return sigmoid(self.network.predict(features.table(self.features))[:, 0])
