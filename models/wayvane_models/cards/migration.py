"""Opens the models of earlier formats."""

import json
from pathlib import Path

from wayvane_models.cards.calibration import Errors
from wayvane_models.cards.methods.kriging import Kriging
from wayvane_models.cards.model import BASELINE, Model
from wayvane_models.core.selection import Choice


def from_format_1(folder: Path) -> Model:
    saved = json.loads((folder / "cards.json").read_text())
    errors = {key: [(age, Errors(**each)) for age, each in by_age] for key, by_age in saved["errors"].items()}
    choice = Choice(saved["method"], BASELINE, (saved["method"],) if errors else ())
    return Model(choice, {Kriging.name: Kriging(saved["variograms"])}, errors)
