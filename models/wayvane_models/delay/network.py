"""A small neural network in NumPy, which trains in seconds and answers in microseconds."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from wayvane_models.delay.curves import logit, sigmoid
from wayvane_models.delay.data.units import Floats
from wayvane_models.runtime.compiled import compiled

BATCH, EPOCHS, MIN_STEPS = 512, 14, 300
RATE, WEIGHT_DECAY = 0.005, 0.5
GAIN, ZERO = np.float32(1.6), np.float32(0)


def medians(features: Floats) -> Floats:
    """Of each column, ignoring what is missing; 0 if all is."""
    return np.array([np.median(seen) if len(seen := column[~np.isnan(column)]) else 0 for column in features.T], "f4")


@dataclass(frozen=True)
class Network:
    centre: Floats
    scale: Floats
    weights: list[Floats]
    biases: list[Floats]

    @classmethod
    def fit(cls, features: Floats, targets: Floats, hidden: tuple[int, ...], noise: Floats, seed: int) -> Self:
        """Learn the log-odds of each column of targets, by AdamW.

        One day's flights share most of their features, so there are far fewer independent cases than rows.
        Noise, of a size for each input, keeps the network from learning those days by heart.
        """
        random = np.random.default_rng(seed)
        some = features[:: len(features) // 50_000 + 1]
        centre = medians(some)
        spread = np.nansum(np.abs(some - centre), axis=0) / np.maximum((~np.isnan(some)).sum(axis=0), 1)
        scale = np.divide(0.5, spread, out=np.zeros_like(centre), where=spread > 1e-6)
        sizes = [features.shape[1], *hidden, targets.shape[1]]
        weights = [random.normal(0, 0.7 / np.sqrt(shape[0]), shape).astype(np.float32) for shape in pairwise(sizes)]
        weights[-1] *= 0.1
        biases = [np.zeros(size, np.float32) for size in sizes[1:]]
        biases[-1] += logit((targets.sum(axis=0) + 0.5) / (len(targets) + 1))
        network = cls(centre, scale, weights, biases)
        with threadpool_limits(1, "blas"):  # at this size, more threads would only spin
            network._descend(network._inputs(features), targets, noise, random)
        return network

    def predict(self, features: Floats) -> Floats:
        return self._layers(self._inputs(features))[-1]

    def _inputs(self, features: Floats) -> Floats:
        """Typical and missing values are 0, and long tails are drawn in."""
        _scale(features, self.centre, self.scale, inputs := np.empty(features.shape, np.float32))
        np.arcsinh(inputs, out=inputs)
        inputs *= GAIN
        return inputs

    def _layers(self, inputs: Floats) -> list[Floats]:
        layers = [inputs]
        for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
            layers.append(np.maximum(layers[-1].dot(weight) + bias, ZERO))
        return [*layers, layers[-1].dot(self.weights[-1]) + self.biases[-1]]

    def _descend(self, inputs: Floats, targets: Floats, noise: Floats, random: np.random.Generator) -> None:
        inputs = np.ascontiguousarray(inputs)
        parameters = self.weights + self.biases
        means, squares = ([np.zeros_like(parameter) for parameter in parameters] for _ in range(2))
        jitter = random.normal(0, noise, (16 * BATCH, inputs.shape[1])).astype(np.float32)
        steps = max(EPOCHS * len(inputs) // BATCH, MIN_STEPS)
        for step in range(1, steps + 1):
            rows = random.integers(len(inputs), size=BATCH)
            layers = self._layers(inputs[rows] + jitter[random.integers(15 * BATCH) :][:BATCH])
            errors = [(sigmoid(layers[-1]) - targets[rows]) / BATCH]
            for weight, layer in zip(self.weights[:0:-1], layers[-2:0:-1], strict=True):
                errors.insert(0, errors[0] @ weight.T * (layer > 0))
            gradients = [layer.T @ error for layer, error in zip(layers, errors, strict=False)]
            gradients += [error.sum(axis=0) for error in errors]
            rate = RATE * min(step / 50, 1 - step / steps)
            for weight in self.weights:
                weight *= 1 - rate * WEIGHT_DECAY
            for parameter, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                parameter -= rate * mean / (np.sqrt(square) + 1e-7)


@compiled
def _scale(features: Floats, centre: Floats, scale: Floats, inputs: Floats) -> None:
    for row in range(len(features)):
        for column in range(len(centre)):
            value = (features[row, column] - centre[column]) * scale[column]
            inputs[row, column] = value if value == value else 0
