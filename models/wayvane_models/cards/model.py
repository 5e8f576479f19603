"""What training keeps."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from wayvane_models.cards.calibration import Errors

KRIGING, BASELINE, CARRY_FORWARD, BP = METHODS = ("kriging", "ipf", "carry-forward", "bp")
GIVEN = ("neither", "issued", "both")
"""By how many sides' totals are known. Knowing only `spent` counts as `issued`."""


@dataclass(frozen=True)
class CardsModel:
    """The defaults need no training."""

    method: str = KRIGING
    variograms: dict[str, dict[str, float]] = field(default_factory=dict)
    errors: dict[str, list[tuple[int, Errors]]] = field(default_factory=dict)
    """By method and totals given, such as `ipf both`; then by the age of the latest matrix."""

    def save(self, folder: Path) -> None:
        (folder / "cards.json").write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = json.loads((folder / "cards.json").read_text())
        errors = {key: [(age, Errors(**each)) for age, each in by_age] for key, by_age in saved["errors"].items()}
        return cls(**saved | {"errors": errors})
