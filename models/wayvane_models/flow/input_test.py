"""Which inputs help: the Gaussian process's error in the backtest with all of them, and without each."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from wayvane_models.flow.data.arrays import standardised
from wayvane_models.flow.data.cases import Case
from wayvane_models.flow.data.oddities import UNUSUAL_INPUT
from wayvane_models.flow.forecaster import Forecaster
from wayvane_models.flow.method import UNTESTED
from wayvane_models.flow.model import FrequencyModel
from wayvane_models.training import Progress, Table

MAX_CASES, MAX_FORECASTS = 96, 1500
MIN_GAIN = 0.005


@dataclass(frozen=True)
class InputTest:
    gains: dict[str, float | None] = field(default_factory=dict)
    """By how much the error grows without each input. None for an event that no test met, which is kept."""
    together: float = 1
    """The error with those that are kept, over that with none."""

    @classmethod
    def of(cls, cases: Sequence[Case], progress: Progress) -> Self:
        """One at a time, so that of two inputs that say the same, one stays."""
        cases = [case for case in cases if case.past.inputs]
        if not (names := sorted({name for case in cases for name in case.past.inputs})):
            return cls()
        cases = cases[:: -(-len(cases) // min(MAX_CASES, MAX_FORECASTS // len(names) + 1))]
        kept, gains = set(names), dict[str, float | None]()
        error = _error(cases, kept)
        for name in names:
            without = _error(cases, kept - {name})
            gains[name] = without / error - 1 if any(_varies(case, name) for case in cases) else None
            if not _helps(gains[name]):
                kept, error = kept - {name}, without
            progress("Testing the inputs", len(gains) / len(names))
        return cls(gains, error / _error(cases, ()))

    @property
    def kept(self) -> tuple[str, ...] | None:
        return tuple(name for name, gain in self.gains.items() if _helps(gain)) if self.gains else None

    def tables(self, subject: str) -> list[Table]:
        title = (
            f"{subject}: the inputs leave {self.together:.3f} of the error. The backtest knew them with hindsight, and "
            "chose them on the same forecasts"
        )
        rows = [
            {"input": name, "error added without it": gain, "kept": _helps(gain)} for name, gain in self.gains.items()
        ]
        return [Table(title, rows)] if rows else []


def _helps(gain: float | None) -> bool:
    return gain is None or gain > MIN_GAIN


def _error(cases: Sequence[Case], names: Collection[str]) -> float:
    model = FrequencyModel(inputs=tuple(names))
    forecasts = (Forecaster(case.past, len(case.actual), model).member(UNTESTED) for case in cases)
    return sum(float(case.scaled_errors(each).sum()) for case, each in zip(cases, forecasts, strict=True)) or 1e-9


def _varies(case: Case, name: str) -> bool:
    """In the steps that are tested, and in those before."""
    past = case.past.with_inputs([name])
    inputs = np.nan_to_num(standardised(past.inputs_at(np.arange(len(past) + len(case.actual))), len(past)))
    ahead = inputs[len(past) :][~np.isnan(case.actual)]
    return bool(ahead.size and (np.ptp(ahead) > 0 or np.abs(ahead).max() > UNUSUAL_INPUT))
