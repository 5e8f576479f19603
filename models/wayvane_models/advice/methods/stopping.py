"""`stopping`: networks that have learned what waiting is worth, and what it risks."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.advice.episodes import Waits
from wayvane_models.advice.method import Method, Outlook
from wayvane_models.core.features import Names
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Floats, Prices
from wayvane_models.fares.features.describe import OF_ADVICE, features_of, matrix_of
from wayvane_models.fares.features.pooled import is_steady, is_surging
from wayvane_models.fares.price_levels import to_prices
from wayvane_models.processes import run_in_subprocess
from wayvane_models.runtime.compiled import compiled
from wayvane_models.runtime.onnx_model import OnnxModel

DAYS_TO_LOOK, TARGET = map(Outlook._fields.index, ("days_to_look", "target"))
Flags = NDArray[np.bool_]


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

    def outlooks(self, cases: Cases) -> Prices:
        outlooks, start = np.empty((len(cases), len(Outlook._fields))), 0
        for part in cases.parts():
            features, levels = features_of(part, is_advice=True)
            answers = self.network.predict(features.table(self.features))
            if answers.shape[1] == TARGET + 1:
                answers = _with_plan(answers, part, levels)
            _fill(answers, part.prices, is_steady(features), is_surging(features), outlooks[start:])
            start += len(part)
        return outlooks


@compiled
def _fill(answers: Floats, prices: Prices, steady: Flags, surging: Flags, outlooks: Prices) -> None:
    """The network gives its target as a share saved. In a steady market there is nothing to gain or lose."""
    for case, answer in enumerate(answers):
        outlook = outlooks[case]
        for column, value in enumerate(answer):
            outlook[column] = 0 if steady[case] and column < DAYS_TO_LOOK else value
        outlook[TARGET], outlook[-2], outlook[-1] = prices[case] * (1 - outlook[TARGET]), steady[case], surging[case]


def _with_plan(answers: Floats, cases: Cases, levels: Prices) -> Any:
    """For a network of format 1: its usual saving as a price level, to be waited for until the day to look again."""
    move = np.log1p(-np.clip(answers[:, TARGET:], 0.01, 0.9))
    level, prices = to_prices(cases.prices, move, levels), cases.prices[:, None]
    share = 1 - np.where(level < prices, level / prices, np.exp(move))
    return np.column_stack([answers[:, :TARGET], share, answers[:, DAYS_TO_LOOK]])


def _fit_network(*args: Any) -> OnnxModel:
    from wayvane_models.advice.methods._network import fit_network

    return fit_network(*args)
