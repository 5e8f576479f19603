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
from wayvane_models.fares.features.pooled import is_steady, is_surging
from wayvane_models.fares.price_levels import to_prices
from wayvane_models.processes import run_in_subprocess
from wayvane_models.runtime.onnx_model import OnnxModel

TARGET = Outlook._fields.index("target")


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
        if answers.shape[1] == TARGET + 1:
            answers = _with_plan(answers, cases, levels)
        else:
            answers[:, TARGET] = cases.prices * (1 - answers[:, TARGET])
        answers[(steady := is_steady(features)), :4] = 0
        return np.column_stack([answers, steady, is_surging(features)])


def _with_plan(answers: Prices, cases: Cases, levels: Prices) -> Prices:
    """For a network of format 1: its usual saving as a price level, to be waited for until the day to look again."""
    move = np.log1p(-np.clip(answers[:, TARGET:], 0.01, 0.9))
    level, prices = to_prices(cases.prices, move, levels), cases.prices[:, None]
    target = np.where(level < prices, level, prices * np.exp(move))
    return np.column_stack([answers[:, :TARGET], target, answers[:, TARGET - 1]])


def _fit_network(*args: Any) -> OnnxModel:
    from wayvane_models.advice.methods._network import fit_network

    return fit_network(*args)
