"""XGBoost's trees, walked by a compiled loop: its own predictor takes 100 µs to start, and a second to import."""

import json
import zlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.processes import cores, wait_without_spinning
from wayvane_models.runtime.compiled import compiled

FORK = np.dtype([("column", np.uint32), ("threshold", np.float32)])
ROWS_AT_ONCE = 32
"""Rows go down a tree together, so that their waits for memory overlap."""


class Booster:
    """Holds XGBoost's JSON model of one numeric target, and predicts its margin."""

    def __init__(self, raw: bytes) -> None:
        self.packed = zlib.compress(raw, 1)
        learner = json.loads(raw)["learner"]  # a split on missing alone has a threshold of -Infinity
        (base,) = json.loads(learner["learner_model_param"]["base_score"])
        self.base = float(np.log(base / (1 - base)) if learner["objective"]["name"] == "reg:logistic" else base)
        self.width = int(learner["learner_model_param"]["num_feature"])
        self.forks, self.leaves = _complete_trees(learner["gradient_booster"]["model"]["trees"])

    @classmethod
    def fit(
        cls, params: Mapping[str, Any], rounds: int, features: NDArray[Any], label: NDArray[Any], **columns: Any
    ) -> Self:
        """`columns` are XGBoost's, such as `weight`."""
        wait_without_spinning()
        import xgboost

        params = {"nthread": cores(), **params}
        rows = xgboost.QuantileDMatrix(
            features, label, max_bin=params.get("max_bin"), nthread=params["nthread"], **columns
        )
        return cls(bytes(xgboost.train(params, rows, rounds).save_raw("json")))

    @property
    def raw(self) -> bytes:
        return zlib.decompress(self.packed)

    def predict(self, features: NDArray[Any]) -> NDArray[np.float32]:
        if features.shape[1] != self.width:
            raise ValueError(f"The trees take {self.width} features, not {features.shape[1]}")
        margins, rows = np.empty(len(features), np.float32), min(len(features), ROWS_AT_ONCE)
        scratch = np.empty((rows, 2 * self.width), np.float32), np.empty(rows, np.uint32)
        _walk(self.forks, self.leaves, self.base, np.ascontiguousarray(features, np.float32), margins, *scratch)
        return margins


def _complete_trees(trees: list[dict[str, Any]]) -> tuple[NDArray[Any], NDArray[np.float32]]:
    """Every tree grown to full depth, so that the children of fork `n` are `2n` and `2n + 1`, from a root at 1."""

    def joined(name: str) -> NDArray[Any]:
        return np.concatenate([tree[name] for tree in trees])

    sizes = np.array([len(tree["left_children"]) for tree in trees])
    roots = sizes.cumsum() - sizes
    children = np.column_stack([joined("left_children"), joined("right_children")])
    is_leaf = children[:, 0] < 0
    children = np.where(is_leaf[:, None], np.arange(len(children))[:, None], children + roots.repeat(sizes)[:, None])
    nodes = np.empty(len(children), FORK)
    nodes["column"] = 2 * joined("split_indices") + (joined("default_left") == 0)
    nodes["threshold"] = joined("split_conditions")  # a leaf has its value here
    levels = [roots[:, None], roots[:, None]]
    while not is_leaf[levels[-1]].all():
        levels.append(children[levels[-1]].reshape(len(trees), -1))
    return nodes[np.hstack(levels[:-1])], nodes["threshold"][levels[-1]]


@compiled
def _walk(forks: Any, leaves: Any, base: float, features: Any, margins: Any, cells: Any, nodes: Any) -> None:
    """Each feature has two cells, which send a missing value left and right. So no step needs a branch."""
    for first in range(0, len(features), ROWS_AT_ONCE):
        rows = min(len(features) - first, ROWS_AT_ONCE)
        for row in range(rows):
            margins[first + row] = base
            for column in range(features.shape[1]):
                value = features[first + row, column]
                cells[row, 2 * column] = value  # NaN reaches no threshold, not even -inf
                cells[row, 2 * column + 1] = value if value == value else np.inf
        for tree in range(len(forks)):
            for row in range(rows):
                nodes[row] = 1
            while nodes[0] < leaves.shape[1]:
                for row in range(rows):
                    fork = forks[tree, nodes[row]]
                    nodes[row] = 2 * nodes[row] + (cells[row, fork.column] >= fork.threshold)
            for row in range(rows):
                margins[first + row] += leaves[tree, nodes[row] - leaves.shape[1]]
