"""`grey-bp`: GM(1,1)'s curve, corrected by a network with one sigmoid hidden layer (Li, Yao, Li, Huang and Shao)."""

from dataclasses import dataclass

import numpy as np

from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.methods.gm11 import Gm11, Grey

HIDDEN = 10
WEIGHT_DECAY = 0.02
"""Without it the network passes through every point, and its forecast is far worse than its fit."""


@dataclass(frozen=True)
class GreyBp(Gm11):
    name = "grey-bp"

    def curve(self, grey: Grey, horizon: int) -> Floats:
        return _corrected(grey, horizon)


def _corrected(grey: Grey, horizon: int) -> Floats:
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
        return float(error @ error + WEIGHT_DECAY * weights @ weights) / 2, gradient + WEIGHT_DECAY * weights

    start = np.random.default_rng(0).normal(size=3 * HIDDEN + 1)
    weights = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
    return mean + deviation * forward(weights, inputs)[1]
