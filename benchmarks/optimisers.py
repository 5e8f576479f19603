"""GWOGOA beside its rivals, at equal evaluations, on the four functions of its paper.

    python -m benchmarks.optimisers [--dimensions 3 10] [--seeds 15]

Each function is tried as published, with its minimum at the origin, and with the minimum moved to a random place.
An algorithm that is merely drawn toward the origin shines on the first and not on the second.
"""

import argparse
from collections.abc import Callable

import numpy as np
import optuna

from wayvane_models.runtime.tuning import LAST_COMFORT, Loss, Vector, gwogoa, social_pull

POPULATION, ITERATIONS = 10, 20
EVALUATIONS = POPULATION * (ITERATIONS + 1)
CHECKPOINTS = (50, 100, EVALUATIONS)

FUNCTIONS: dict[str, tuple[Loss, float]] = {
    "Sphere": (lambda x: (x**2).sum(), 100),
    "Schwefel 2.22": (lambda x: np.abs(x).sum() + np.abs(x).prod(), 10),
    "Schwefel 1.2": (lambda x: (x.cumsum() ** 2).sum(), 100),
    "Schwefel 2.21": (lambda x: np.abs(x).max(), 100),
}
"""With the bound of each coordinate, either side of 0."""

Optimiser = Callable[[Loss, Vector, int], object]
Move = Callable[[Vector, Vector, float, np.random.Generator], Vector]


def swarming(move: Move) -> Optimiser:
    """A swarm in [-1, 1] that moves by its own rule, given the best position so far and the share of the run done."""

    def optimise(loss: Loss, bound: Vector, seed: int) -> None:
        random = np.random.default_rng(seed)
        swarm, tried = random.uniform(-1, 1, (POPULATION, len(bound))), []
        for iteration in range(ITERATIONS + 1):
            tried += [(loss(position * bound), position) for position in swarm]
            best = min(tried, key=lambda pair: pair[0])[1]
            swarm = move(swarm, best, iteration / (ITERATIONS - 1), random).clip(-1, 1)

    return optimise


def grasshoppers(swarm: Vector, best: Vector, done: float, random: np.random.Generator) -> Vector:
    comfort = 1 - (1 - LAST_COMFORT) * done
    return best + 2 * comfort * social_pull((swarm + 1) / 2, comfort)


def seagulls(swarm: Vector, best: Vector, done: float, random: np.random.Generator) -> Vector:
    """Migration toward the best, then an attack along a spiral, in the flat form that implementations use."""
    control = 2 - 2 * done
    migration = control * (swarm + random.uniform(-1, 1, swarm.shape) * (best - swarm))
    turns = 1 + (control - 1) * random.random(swarm.shape)
    return best + migration * np.exp(turns) * np.cos(2 * np.pi * turns)


def tpe(loss: Loss, bound: Vector, seed: int) -> None:
    def objective(trial: optuna.Trial) -> float:
        return loss(np.array([trial.suggest_float(str(axis), -most, most) for axis, most in enumerate(bound)]))

    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(objective, EVALUATIONS)


OPTIMISERS: dict[str, Optimiser] = {
    "GWOGOA": lambda loss, bound, seed: gwogoa(
        loss, -bound, bound, population=POPULATION, iterations=ITERATIONS, seed=seed
    ),
    "Grasshopper": swarming(grasshoppers),
    "Seagull": swarming(seagulls),
    "Random search": swarming(lambda swarm, best, done, random: random.uniform(-1, 1, swarm.shape)),
    "TPE": tpe,
}


def convergence(optimiser: Optimiser, function: str, dimensions: int, shifted: bool, seed: int) -> Vector:
    """The lowest loss after each evaluation."""
    loss, bound = FUNCTIONS[function]
    minimum = shifted * bound * np.random.default_rng([seed, 1]).uniform(-0.8, 0.8, dimensions)
    losses: list[float] = []

    def recorded(position: Vector) -> float:
        losses.append(float(loss(position - minimum)))
        return losses[-1]

    optimiser(recorded, np.full(dimensions, bound, float), seed)
    assert len(losses) == EVALUATIONS
    return np.minimum.accumulate(losses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimensions", type=int, nargs="+", default=[3])
    parser.add_argument("--seeds", type=int, default=15)
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for dimensions in args.dimensions:
        print(f"\n{dimensions} dimensions: the median lowest loss after {CHECKPOINTS} evaluations\n")
        print("| Function |", " | ".join(OPTIMISERS), "|\n|" + " --- |" * (len(OPTIMISERS) + 1))
        for shifted in (False, True):
            for function in FUNCTIONS:
                cells = []
                for optimiser in OPTIMISERS.values():
                    runs = [convergence(optimiser, function, dimensions, shifted, seed) for seed in range(args.seeds)]
                    cells.append(" / ".join(f"{np.median(runs, axis=0)[count - 1]:.3g}" for count in CHECKPOINTS))
                print(f"| {function}{', shifted' * shifted} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
