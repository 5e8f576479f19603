"""All that training keeps of the flights. Its size does not grow with their number."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.delay.data.archive import Chunk
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.counts import FOLDS, Folds
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import Ints
from wayvane_models.delay.features.target_encoding import TargetSums
from wayvane_models.delay.methods.prior import Prior


@dataclass(frozen=True)
class TrainingData:
    samples: dict[Stage, Sample]
    encoding: TargetSums
    outcomes: Ints
    """For each fold, the prior's counts. They and the habits are of every flight."""

    @classmethod
    def of(cls, shares: dict[Stage, float], folds: Folds, cuts: Ints, seed: int, chunk: Chunk) -> Self:
        flights = chunk.flights[chunk.flights.settled <= folds.end]
        fold = folds.of(flights)
        encoding = TargetSums.of(flights, fold)
        outcomes = np.array([Prior.count(flights[fold == each], cuts) for each in range(FOLDS)])
        samples = {stage: Sample.draw(chunk.history, flights, stage, share, seed) for stage, share in shares.items()}
        return cls(samples, encoding, outcomes)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        samples: dict[Stage, list[Sample]] = {stage: [] for stage in Stage}
        encoding: list[TargetSums] = []
        outcomes = []
        for part in parts:
            for stage in Stage:
                samples[stage].append(part.samples.pop(stage))
            encoding = [TargetSums.joined([*encoding, part.encoding])]
            outcomes.append(part.outcomes)
        return cls({stage: Sample.joined(samples.pop(stage)) for stage in Stage}, encoding[0], np.sum(outcomes, axis=0))
