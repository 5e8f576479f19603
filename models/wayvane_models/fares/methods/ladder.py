"""`ladder`: a network's distribution of the move and boosted trees' median of it, rounded to known price levels."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.core.features import Names
from wayvane_models.fares.data.cases import NEAR_LEAD, Cases
from wayvane_models.fares.data.keys import Floats
from wayvane_models.fares.features.describe import OF_FORECASTS, features_of, matrix_of
from wayvane_models.fares.features.pooled import is_steady
from wayvane_models.fares.method import Method, RawQuantiles
from wayvane_models.processes import cores, run_in_subprocess
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.compiled import compiled
from wayvane_models.runtime.onnx_model import OnnxModel

_RISES = [0.001, 0.02, 0.05, 0.08, 0.11, 0.14, 0.17, 0.2, 0.24, 0.28, 0.33]
_RISES += [0.39, 0.46, 0.54, 0.63, 0.73, 0.85, 1, 1.2, 1.5, 2, 3]
EDGES = np.array([-rise for rise in reversed(_RISES)] + _RISES, np.float32)
"""Of the bins of log moves. The middle bin is "no change"."""
LEVELS = np.array([0.1, 0.5, 0.9], np.float32)
TREES = {
    "objective": "reg:absoluteerror",
    "max_depth": 7,
    "eta": 0.1,
    "max_bin": 64,
    "subsample": 0.5,
    "colsample_bynode": 0.3,
    "min_child_weight": 100,
}
ROUNDS = 160


@dataclass(frozen=True)
class Ladder(Method):
    name = "ladder"
    always_tried = True

    features: Names
    network: OnnxModel
    trees: Booster

    @classmethod
    def fit(cls, cases: Cases, seed: int) -> Self:
        matrix, moves, weights = matrix_of(cases, OF_FORECASTS), cases.moves(), cases.weights()
        weights *= np.select([cases.lead <= 7, cases.lead <= NEAR_LEAD], [2, 1], 0.5)
        with ThreadPoolExecutor(1) as beside:  # the network takes one core, and the trees the others
            network = beside.submit(run_in_subprocess, _fit_network, matrix, moves, weights, seed)
            settings = TREES | {"seed": seed, "nthread": max(cores() - 1, 1)}
            trees = Booster.fit(settings, ROUNDS, matrix, moves, weight=weights)
        return cls(OF_FORECASTS, network.result(), trees)

    def predict(self, cases: Cases) -> RawQuantiles:
        features, levels = features_of(cases)
        matrix = features.table(self.features)
        moves = np.empty((len(matrix), len(LEVELS)), np.float32)
        _quantiles(self.network.predict(matrix), self.trees.predict(matrix), is_steady(features), moves)
        return RawQuantiles(moves, levels)


@compiled
def _quantiles(chances: Floats, by_trees: Floats, steady: NDArray[np.bool_], moves: Floats) -> None:
    """Each row's moves at `LEVELS`. A bin's chance is spread evenly over it, and the trees have half the median."""
    for row in range(len(chances)):
        place, reached = 0, chances[row, 0]
        for column, level in enumerate(LEVELS):
            while reached < level and place < chances.shape[1] - 1:
                place += 1
                reached += chances[row, place]
            beyond = (reached - level) / chances[row, place]
            moves[row, column] = EDGES[place + 1] - beyond * (EDGES[place + 1] - EDGES[place])
        moves[row, 1] = (moves[row, 1] + by_trees[row]) / 2
        for column in range(len(LEVELS) if steady[row] else 0):
            moves[row, column] = 0


def _fit_network(matrix: Floats, moves: Floats, weights: Floats, seed: int) -> OnnxModel:
    import torch

    from wayvane_models.runtime.networks import Perceptron, Standardise, batches, descend

    bins = torch.from_numpy(np.clip(EDGES.searchsorted(moves) - 1, 0, len(EDGES) - 2))
    widths, places = torch.from_numpy(np.diff(EDGES)), torch.arange(len(EDGES) - 1)
    torch.manual_seed(seed)
    standardise = Standardise(matrix)
    inputs, network = standardise(torch.from_numpy(matrix)), Perceptron(standardise.width, 128, len(places))
    network.last.bias.data = (torch.bincount(bins, minlength=len(places)) + 1).div(len(bins)).log()

    def loss(batch: torch.Tensor) -> torch.Tensor:
        """The ranked probability score, which serves the median, and some likelihood, which serves the tails."""
        logs, actual = network(inputs[batch]).log_softmax(1), bins[batch, None]
        ranked = (logs.exp().cumsum(1) - (places >= actual).float()).square() @ widths
        return ranked.mean() - 0.03 * logs.gather(1, actual).mean()

    descend(network, loss, batches(weights, passes=5))
    return OnnxModel.from_torch(torch.nn.Sequential(standardise, network, torch.nn.Softmax(1)), matrix)
