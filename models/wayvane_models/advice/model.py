"""The trained methods, with the margins at which their backtest supports waiting."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from wayvane_models.advice.method import BASELINE, Method
from wayvane_models.advice.report import Record
from wayvane_models.core.model import Fitted
from wayvane_models.core.persistence import Saveable
from wayvane_models.core.selection import Choice

Caution = Literal["low", "normal", "high"]
UNTRAINED = Choice(BASELINE, BASELINE)


def is_worth_waiting(outlook: Any, margin: float | None) -> Any:
    """Of an `Outlook` of many, or of one. A wait that is likelier to lose than to gain is not advised."""
    is_safe = (outlook.surging == 0) & (outlook.loss_probability < outlook.drop_probability)
    return is_safe & (outlook.saving > (np.inf if margin is None else margin))


@dataclass(frozen=True)
class Threshold:
    margin: float | None
    """The share of the price that waiting must be expected to save. None: always buy."""
    record: Record
    kept: float = 1
    """The share of the expected saving that those who waited in the backtest got."""
    extra_risk: float = 0
    """By how much they lost more often than expected."""

    def waits(self, outlook: Any) -> Any:
        return is_worth_waiting(outlook, self.margin)

    def stated(self, outlook: Any) -> tuple[Any, Any]:
        """The saving and the chance of a loss, as the backtest has corrected them."""
        is_saving = outlook.saving > 0
        return outlook.saving * (
            1 + is_saving * (self.kept - 1)
        ), outlook.loss_probability + is_saving * self.extra_risk


@dataclass(frozen=True)
class Model(Fitted, Saveable):
    """`Model()` always says to buy."""

    task = "advice"
    method_type = Method

    choice: Choice = UNTRAINED
    methods: dict[str, Method] = field(default_factory=dict)
    thresholds: dict[str, dict[Caution, Threshold]] = field(default_factory=dict)
    """Of each method but the baseline."""

    def adviser(self, name: str | None) -> str:
        """Where the baseline won, another method still gives the chances, and its thresholds say to buy."""
        if name or self.choice.method != BASELINE:
            return self.method(name).name
        return next(iter(self.thresholds), BASELINE)
