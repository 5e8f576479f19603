"""All that training keeps of the flights. Its size does not grow with their number."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.delay.archive import Stretch
from wayvane_models.delay.cases import Stage
from wayvane_models.delay.census import FOLDS, Folds
from wayvane_models.delay.habits import HabitSums
from wayvane_models.delay.prior import Prior
from wayvane_models.delay.samples import Sample
from wayvane_models.delay.units import Ints


@dataclass(frozen=True)
class Lessons:
    samples: dict[Stage, Sample]
    habits: HabitSums
    outcomes: Ints
    """For each fold, the prior's counts. They and the habits are of every flight."""

    @classmethod
    def of(cls, shares: dict[Stage, float], folds: Folds, cuts: Ints, seed: int, stretch: Stretch) -> Self:
        flights = stretch.flights[stretch.flights.settled <= folds.end]
        fold = folds.of(flights)
        habits = HabitSums.of(flights, fold)
        outcomes = np.array([Prior.count(flights[fold == each], cuts) for each in range(FOLDS)])
        samples = {stage: Sample.draw(stretch.history, flights, stage, share, seed) for stage, share in shares.items()}
        return cls(samples, habits, outcomes)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        samples: dict[Stage, list[Sample]] = {stage: [] for stage in Stage}
        habits: list[HabitSums] = []
        outcomes = []
        for part in parts:
            for stage in Stage:
                samples[stage].append(part.samples.pop(stage))
            habits = [HabitSums.joined([*habits, part.habits])]
            outcomes.append(part.outcomes)
        return cls({stage: Sample.joined(samples.pop(stage)) for stage in Stage}, habits[0], np.sum(outcomes, axis=0))
