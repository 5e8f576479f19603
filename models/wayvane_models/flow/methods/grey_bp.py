"""`grey-bp`: GM(1,1)'s curve, corrected by a network with one sigmoid hidden layer (Li, Yao, Li, Huang and Shao)."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from wayvane_models.errors import TrainingError
from wayvane_models.flow.data.frequency import Floats, Frequency
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.methods.gm11 import Gm11, Grey
from wayvane_models.training import Options

HIDDEN = 10
WEIGHT_DECAY = 0.02
"""Without it the network passes through every point, and its forecast is far worse than its fit."""


@dataclass(frozen=True)
class GreyBp(Gm11):
    name = "grey-bp"

    weight_decay: float = WEIGHT_DECAY

    @classmethod
    def is_tried(cls, frequency: Frequency, options: Options) -> bool:
        return "weight_decay" in options.settings or super().is_tried(frequency, options)

    @classmethod
    def fit(cls, hubs: Sequence[Series], options: Options) -> Self:
        given = options.settings.get("weight_decay", WEIGHT_DECAY)
        with suppress(ValueError):
            if 0 <= float(given) <= 100:
                return cls(float(given))
        raise TrainingError(f"weight_decay takes a number from 0 to 100, not {given!r}.")

    def curve(self, grey: Grey, horizon: int) -> Floats:
        return _corrected(grey, horizon, self.weight_decay)


def _corrected(grey: Grey, horizon: int, decay: float) -> Floats:
    from scipy.optimize import minimize
    from scipy.special import expit

    mean, deviation = grey.values.mean(), grey.values.std() or 1.0
    inputs, actual = (grey.curve(horizon) - mean) / deviation, (grey.values - mean) / deviation
    known = inputs[: len(actual)]

    def forward(weights: Floats, signal: Floats) -> tuple[Floats, Floats]:
        inner, bias, outer = weights[:-1].reshape(3, HIDDEN)
        hidden = expit(np.outer(signal, inner) + bias)
        return hidden, hidden @ outer + weights[-1]

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        hidden, output = forward(weights, known)
        error = output - actual
        back = np.outer(error, weights[2 * HIDDEN : -1]) * hidden * (1 - hidden)
        gradient = np.concatenate([known @ back, back.sum(axis=0), error @ hidden, [error.sum()]])
        return float(error @ error + decay * weights @ weights) / 2, gradient + decay * weights

    start = np.random.default_rng(0).normal(size=3 * HIDDEN + 1)
    limits = {"maxiter": 200} if decay >= WEIGHT_DECAY else {"maxiter": 5000, "ftol": 1e-14, "maxcor": 30}
    weights = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=limits).x
    return mean + deviation * forward(weights, inputs)[1]
