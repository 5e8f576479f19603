"""`stopping`: networks that have learned what waiting is worth, and what it risks."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wayvane_models.advice.episodes import Waits
from wayvane_models.advice.method import Method, Outlook
from wayvane_models.core.features import Names
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Prices
from wayvane_models.fares.features.describe import OF_ADVICE, features_of, matrix_of
from wayvane_models.fares.price_levels import to_prices
from wayvane_models.processes import run_in_subprocess
from wayvane_models.runtime.onnx_model import OnnxModel


@dataclass(frozen=True)
class Stopping(Method):
    name = "stopping"
    always_tried = True

    features: Names
    network: OnnxModel

    @classmethod
    def fit(cls, waits: Waits, seed: int) -> Self:
        matrix = matrix_of(waits.choices, OF_ADVICE, is_advice=True)
        return cls(OF_ADVICE, run_in_subprocess(_fit_network, matrix, waits.episodes, waits.choices.weights(), seed))

    def outlook(self, cases: Cases) -> Outlook:
        return Outlook(*np.concatenate([np.empty((0, len(Outlook._fields))), *map(self._of_part, cases.parts())]).T)

    def _of_part(self, cases: Cases) -> Prices:
        features, levels = features_of(cases, is_advice=True)
        answers = self.network.predict(features.table(self.features)).astype(np.float64)
        move = np.log1p(-np.clip(answers[:, -1:], 0.01, 0.9))
        level = to_prices(cases.prices, move, levels)
        answers[:, -1:] = np.where(level < cases.prices[:, None], level, cases.prices[:, None] * np.exp(move))
        return answers


def _fit_network(*args: Any) -> OnnxModel:
    from wayvane_models.advice.methods._network import fit_network

    return fit_network(*args)
