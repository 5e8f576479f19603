"""The trained methods together, with the one that answers by default."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from wayvane_models.fares.calibration import CalibratedMethod
from wayvane_models.fares.data.cases import Cases, Prices
from wayvane_models.fares.method import Method, Unchanged
from wayvane_models.fares.methods.dc_airfare import DcAirfare
from wayvane_models.fares.methods.ladder import Ladder
from wayvane_models.fares.methods.stacking import Stacking

METHODS: dict[str, type[Method]] = {method.name: method for method in (Unchanged, Ladder, DcAirfare, Stacking)}


@dataclass(frozen=True)
class Forecaster:
    methods: dict[str, CalibratedMethod]
    default: str
    elsewhere: str
    """Answers what the default does not cover."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = json.loads((folder / "forecaster.json").read_text())
        methods = {
            name: CalibratedMethod(METHODS[name].load(folder / name), np.array(s)) for name, s in saved["bands"].items()
        }
        return cls(methods, saved["default"], saved["elsewhere"])

    def save(self, folder: Path) -> None:
        for name, calibrated in self.methods.items():
            (folder / name).mkdir()
            calibrated.method.save(folder / name)
        bands = {name: calibrated.scale.tolist() for name, calibrated in self.methods.items()}
        (folder / "forecaster.json").write_text(
            json.dumps({"default": self.default, "elsewhere": self.elsewhere, "bands": bands})
        )

    def forecast(self, cases: Cases, method: str | None = None) -> Prices:
        """A row of p10, p50 and p90 for each case."""
        name = method or self.default
        calibrated = self.methods[name]
        covered = calibrated.method.covers(cases)
        if covered.all():
            return calibrated.forecast(cases)
        prices = np.empty((len(cases), 3))
        prices[covered] = calibrated.forecast(cases[covered])
        prices[~covered] = self.forecast(cases[~covered], self.elsewhere if name == self.default else None)
        return prices
