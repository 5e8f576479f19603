"""All that training keeps of the flights. Its size does not grow with their number."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.delay.curves import KNOTS
from wayvane_models.delay.data.archive import Chunk
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.counts import FOLDS, Folds
from wayvane_models.delay.data.flights import Flights
from wayvane_models.delay.data.samples import Sample
from wayvane_models.delay.data.units import NEVER, Ints
from wayvane_models.delay.features.target_encoding import TargetSums


@dataclass(frozen=True)
class TrainingData:
    samples: dict[Stage, Sample]
    targets: TargetSums
    outcomes: Ints
    """For each fold, those of `count_outcomes`. They and `targets` are of every flight."""

    @classmethod
    def of(cls, shares: dict[Stage, float], folds: Folds, cuts: Ints, seed: int, chunk: Chunk) -> Self:
        flights = chunk.flights[chunk.flights.settled <= folds.end]
        fold = folds.of(flights)
        targets = TargetSums.of(flights, fold)
        outcomes = np.array([count_outcomes(flights[fold == each], cuts) for each in range(FOLDS)])
        samples = {stage: Sample.draw(chunk.history, flights, stage, share, seed) for stage, share in shares.items()}
        return cls(samples, targets, outcomes)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        samples: dict[Stage, list[Sample]] = {}
        targets: list[TargetSums] = []
        outcomes = []
        for part in parts:
            for stage in list(part.samples):
                samples.setdefault(stage, []).append(part.samples.pop(stage))
            targets = [TargetSums.joined([*targets, part.targets])]
            outcomes.append(part.outcomes)
        return cls(
            {stage: Sample.joined(samples.pop(stage)) for stage in list(samples)}, targets[0], np.sum(outcomes, axis=0)
        )


def count_outcomes(flights: Flights, cuts: Ints) -> Ints:
    """All flights, the cancelled, the arrived, and those that reached each knot. Counts add up."""
    delays = np.sort(flights.arr_delay[flights.landed < NEVER])
    reached = len(delays) - delays.searchsorted(np.union1d(KNOTS, cuts))
    return np.array([len(flights), flights.cancelled.sum(), len(delays), *reached])
