"""What training keeps."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from wayvane_models.flow.calibration import Calibration
from wayvane_models.flow.data.frequency import Frequency
from wayvane_models.flow.seasons import Shapes
from wayvane_models.runtime.boosting import Booster

BASELINE, UNTRAINED, BLEND = "seasonal-naive", "gaussian-process", "blend"


@dataclass(frozen=True)
class FrequencyModel:
    """How the hubs of one frequency are forecast. The defaults need no training."""

    weights: dict[str, float] = field(default_factory=lambda: {UNTRAINED: 1.0})
    calibration: Calibration = field(default_factory=Calibration)
    shapes: Shapes = field(default_factory=dict)
    booster: Booster | None = None
    chronos: str | None = None
    """Where Chronos-2 is loaded from, if it took part."""


@dataclass(frozen=True)
class FlowModel:
    plans: dict[str, FrequencyModel] = field(default_factory=dict)
    """By the frequency's name."""

    def plan(self, frequency: Frequency) -> FrequencyModel:
        return self.plans.get(frequency.name) or FrequencyModel()

    def save(self, folder: Path) -> None:
        described = {}
        for name, plan in self.plans.items():
            described[name] = vars(plan) | {"calibration": plan.calibration.quantiles, "booster": bool(plan.booster)}
            if plan.booster:
                plan.booster.save(folder / f"{name}.trees.json")
        (folder / "flow.json").write_text(json.dumps(described))

    @classmethod
    def load(cls, folder: Path) -> Self:
        plans = {}
        for name, plan in json.loads((folder / "flow.json").read_text()).items():
            booster = Booster.load(folder / f"{name}.trees.json") if plan["booster"] else None
            plans[name] = FrequencyModel(**plan | {"calibration": Calibration(plan["calibration"]), "booster": booster})
        return cls(plans)


def name_of(weights: dict[str, float]) -> str:
    return BLEND if len(weights) > 1 else next(iter(weights))
