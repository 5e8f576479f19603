"""What `wayvane train delay --set NAME=VALUE` can change."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.delay.data.units import DAY, Floats, Ints
from wayvane_models.delay.metrics import ranked_probability_score
from wayvane_models.errors import TrainingError
from wayvane_models.training import Options

DEFAULTS = {"cuts": "15,60,120,240", "fitness": "rps", "population": "10", "iterations": "20", "sample": "1"}
SETTINGS = tuple(DEFAULTS)


@dataclass(frozen=True)
class Settings:
    cuts: Ints
    fitness: str
    population: int
    iterations: int
    sample: int
    """How many times the usual number of cases to learn from."""

    @classmethod
    def of(cls, options: Options) -> Self:
        given = DEFAULTS | {name: _text(value) for name, value in options.settings.items()}
        cuts = np.array([_whole("cuts", cut, 1, DAY) for cut in given["cuts"].split(",")])
        if len(cuts) != 4 or (np.diff(cuts) <= 0).any():
            raise TrainingError(f"cuts must be four rising numbers of minutes, such as {DEFAULTS['cuts']}.")
        if given["fitness"] not in ("rps", "accuracy"):
            raise TrainingError(f"fitness must be rps or accuracy, not {given['fitness']!r}.")
        population = _whole("population", given["population"], 3, 100)
        iterations = _whole("iterations", given["iterations"], 0, 1000)
        return cls(cuts, given["fitness"], population, iterations, _whole("sample", given["sample"], 1, 100))

    def loss(self, probabilities: Floats, delays: Floats) -> float:
        """What tuning minimises. Accuracy is the paper's fitness, but it rewards always saying "on time"."""
        grades = np.digitize(delays, self.cuts)
        if self.fitness == "accuracy":
            return float((probabilities.argmax(axis=1) != grades).mean())
        return float(ranked_probability_score(probabilities, grades).mean())


def _text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _whole(name: str, text: str, lowest: int, highest: int) -> int:
    if not (text.strip().isdecimal() and lowest <= int(text) <= highest):
        raise TrainingError(f"{name} takes whole numbers from {lowest} to {highest}, not {text!r}.")
    return int(text)
