"""What waiting is worth, and what it risks."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from wayvane_models.advice.episodes import Waits
from wayvane_models.advice.features import position_of
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Floats
from wayvane_models.fares.price_levels import on_levels
from wayvane_models.processes import run_in_subprocess
from wayvane_models.runtime.onnx_model import OnnxModel


class Outlook(NamedTuple):
    """For a traveller who waits today and follows the advice from tomorrow. Amounts are shares of today's price."""

    saving: Floats
    drop_probability: Floats
    loss_probability: Floats
    loss: Floats
    """If there is one."""
    days_to_look: Floats
    """Of lower prices, one in five comes sooner."""
    target: Floats
    """The price, not a share, that is paid if there is a saving."""


@dataclass(frozen=True)
class Policy:
    network: OnnxModel

    @classmethod
    def fit(cls, waits: Waits, seed: int) -> Self:
        matrix = np.concatenate([position_of(part).matrix for part in waits.choices.parts()])
        return cls(run_in_subprocess(_fit_network, matrix, waits.episodes, waits.choices.weights(), seed))

    def outlook(self, cases: Cases) -> Outlook:
        """Here `ahead` is the number of days that the traveller can wait."""
        return Outlook(*np.concatenate([self._of_part(part) for part in cases.parts()]).T)

    def _of_part(self, cases: Cases) -> Any:
        matrix, around = position_of(cases)
        answers = self.network.predict(matrix).astype(np.float64)
        move = np.log1p(-np.clip(answers[:, -1:], 0.01, 0.9))
        level = on_levels(cases, around, move)
        answers[:, -1:] = np.where(level < cases.prices[:, None], level, cases.prices[:, None] * np.exp(move))
        return answers


def _fit_network(*args: Any) -> OnnxModel:
    from wayvane_models.advice.network import fit_network

    return fit_network(*args)
