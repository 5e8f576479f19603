"""GWOGOA, the hybrid grey wolf and grasshopper optimiser of Tu, Chen, Yang and Yang."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]
Loss = Callable[[Vector], float]
Map = Callable[[Loss, Sequence[Vector]], Iterable[float]]

LEADERS = 3
MUTATION_RATE = 0.2
LAST_COMFORT = 1e-5
"""Where the grasshoppers' coefficient `c` ends, having fallen from 1."""


@dataclass(frozen=True)
class Search:
    best: Vector
    losses: list[float]
    """The lowest loss so far: of the first population, and after each iteration."""


def gwogoa(
    loss: Loss,
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    population: int = 10,
    iterations: int = 20,
    seed: int = 0,
    map: Map = map,
) -> Search:
    """Minimise a loss within bounds, in `population * (iterations + 1)` evaluations.

    `map` evaluates a whole population and may do so in parallel: the result depends on the seed alone.
    """
    low, span = np.asarray(lower, float), np.subtract(upper, lower, dtype=float)
    if population < LEADERS or iterations < 0 or not (span >= 0).all():
        raise ValueError(f"GWOGOA needs {LEADERS} individuals or more, 0 iterations or more, and lower <= upper")
    random = np.random.default_rng(seed)
    # Positions are in the unit cube, so that no parameter's scale dominates the distances.
    swarm = random.random((population, len(low)))
    leaders, leading_losses, best_losses = swarm[:0], np.empty(0), []
    for iteration in range(iterations + 1):
        losses = np.fromiter(map(loss, list(low + span * swarm)), float, population)
        candidates, their_losses = np.vstack([leaders, swarm]), np.append(leading_losses, losses)
        best = their_losses.argsort(kind="stable")[:LEADERS]
        leaders, leading_losses = candidates[best], their_losses[best]
        best_losses.append(float(leading_losses[0]))
        if iteration < iterations:
            comfort = 1 - (1 - LAST_COMFORT) * iteration / max(iterations - 1, 1)
            ranked = swarm[losses.argsort(kind="stable")]
            moved = comfort * social_pull(ranked, comfort) + _hunt(ranked, leaders, comfort, random)
            swarm = _breed(moved.clip(0, 1), random)
    return Search(low + span * leaders[0], best_losses)


def social_pull(swarm: Vector, comfort: float) -> Vector:
    """The grasshoppers' force on each other in the unit cube: they repel when near and attract when far."""
    offsets = swarm - swarm[:, None]
    distances = np.linalg.norm(offsets, axis=2, keepdims=True)
    squeezed = 1 + 3 * distances / np.sqrt(swarm.shape[1])
    strength = 0.5 * np.exp(-squeezed / 1.5) - np.exp(-squeezed)
    return (comfort / 2 * strength * offsets / np.maximum(distances, 1e-300)).sum(axis=1)


def _hunt(swarm: Vector, leaders: Vector, comfort: float, random: np.random.Generator) -> Vector:
    """The mean of the grey-wolf steps toward the leaders, less the random factor that favours the origin."""
    reach = random.uniform(-2 * comfort, 2 * comfort, (LEADERS, *swarm.shape))
    return (leaders[:, None] - reach * np.abs(leaders[:, None] - swarm)).mean(axis=0)


def _breed(ranked: Vector, random: np.random.Generator) -> Vector:
    """Replace the worse half by one-point crossovers of the better half, then mutate."""
    size, dimensions = ranked.shape
    kept = (size + 1) // 2
    mothers, fathers = ranked[random.integers(kept, size=(2, size - kept))]
    points = random.integers(1, max(dimensions, 2), (size - kept, 1))
    swarm = np.vstack([ranked[:kept], np.where(np.arange(dimensions) < points, mothers, fathers)])
    mutants = np.flatnonzero(random.random(size) < MUTATION_RATE)
    swarm[mutants, random.integers(dimensions, size=len(mutants))] = random.random(len(mutants))
    return swarm
