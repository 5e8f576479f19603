"""GWOGOA's searches for a method's hyperparameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

import numpy as np

from wayvane_models.delay.settings import Settings
from wayvane_models.engine import Engine
from wayvane_models.runtime.tuning import Loss, Vector, gwogoa
from wayvane_models.training import Options, Row, Table

P = TypeVar("P")


@dataclass(frozen=True)
class Tuner:
    settings: Settings
    options: Options
    engine: Engine
    found: dict[str, Any] = field(default_factory=dict)
    convergence: dict[str, list[float]] = field(default_factory=dict)

    def once(self, name: str, tune: Callable[[], P]) -> P:
        """What the backtest's fit found is kept for the final one."""
        if name not in self.found:
            self.found[name] = tune()
        return self.found[name]

    def search(
        self, name: str, loss: Loss, bounds: Sequence[tuple[float, float]], effort: Callable[[Vector], float]
    ) -> Vector:
        rounds, iterations = count(1), self.settings.iterations
        with self.engine.repeating(loss) as losses:

            def evaluate(_: Loss, swarm: Sequence[Vector]) -> Vector:
                """The longest fits go first, so that no core waits long for the last one."""
                order = np.argsort([-effort(position) for position in swarm])
                found = np.array(losses([swarm[place] for place in order]))
                self.options.progress(f"Tuning {name}", next(rounds) / (iterations + 1))
                return found[order.argsort()]

            (lower, upper), size = zip(*bounds, strict=True), self.settings.population
            search = gwogoa(
                loss, lower, upper, population=size, iterations=iterations, seed=self.options.seed, map=evaluate
            )
        self.convergence[name] = search.losses
        return search.best

    def notes(self) -> list[str]:
        return [f"{name} after tuning: {found}." for name, found in self.found.items()]

    def report(self) -> list[Table]:
        rows: list[Row] = [
            {"iteration": iteration, **dict(zip(self.convergence, losses, strict=True))}
            for iteration, losses in enumerate(zip(*self.convergence.values(), strict=True))
        ]
        return [Table(f"GWOGOA's convergence: the lowest loss so far ({self.settings.fitness})", rows)] if rows else []
