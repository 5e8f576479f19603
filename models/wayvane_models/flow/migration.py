"""Opens the models of earlier formats."""

import json
from pathlib import Path
from typing import Any

from wayvane_models.core.selection import Choice
from wayvane_models.flow.calibration import Calibration
from wayvane_models.flow.method import BASELINE, BLEND, Method
from wayvane_models.flow.methods.blend import Blend
from wayvane_models.flow.methods.chronos import Chronos
from wayvane_models.flow.methods.gaussian_process import GaussianProcess
from wayvane_models.flow.methods.xgboost import Xgboost
from wayvane_models.flow.model import FrequencyModel, Model
from wayvane_models.runtime.boosting import Booster

_LATELY = "ahead day_of_year level level_change slot_mean season_1 season_2 season_3 season_4 slot_before slot_after"
_IN_CALENDAR = "make_up since_holiday until_holiday since_work until_work days_off_before days_off days_off_after"
_OF_DAYS = " ".join(
    ["last_year two_years_ago last_feast last_years_trend weekday as_wednesday as_friday as_saturday as_sunday"]
    + [f"{which}_{name}" for which in ("first", "last") for name in _IN_CALENDAR.split()]
)


def _windows(widths: str, kinds: str = "recent") -> str:
    return " ".join(f"{kind}_{width}" for kind in kinds.split() for width in widths.split())


FORMAT_1_FEATURES = {
    "hourly": f"{_LATELY} {_windows('2 6 24 72 168 336', 'recent ordinary')} {_OF_DAYS} hour "
    f"{_windows('1 3 7 14', 'same_hour')} same_hour_median",
    "daily": f"{_LATELY} {_windows('1 3 7 14 28', 'recent ordinary')} {_OF_DAYS}",
    "weekly": f"{_LATELY} {_windows('1 4 13 52')} holiday_share last_years_holiday_share",
    "monthly": f"{_LATELY} {_windows('1 3 6 12')} holiday_share last_years_holiday_share",
}
"""The columns of XGBoost, which that format did not name."""


def from_format_1(folder: Path) -> Model:
    plans = json.loads((folder / "flow.json").read_text())
    return Model({frequency: _of_frequency(folder, frequency, plan) for frequency, plan in plans.items()})


def _of_frequency(folder: Path, frequency: str, plan: dict[str, Any]) -> FrequencyModel:
    methods: list[Method] = [GaussianProcess(plan["shapes"]), Blend(plan["weights"])]
    if plan["booster"]:
        trees = Booster((folder / f"{frequency}.trees.json").read_bytes())
        methods.append(Xgboost(tuple(FORMAT_1_FEATURES[frequency].split()), trees))
    if plan["chronos"]:
        methods.append(Chronos(plan["chronos"]))
    calibration, served = Calibration(plan["calibration"]), BLEND if plan["weights"] != {BASELINE: 1} else BASELINE
    choice = Choice(served, BASELINE, () if calibration == Calibration() else (served,))
    return FrequencyModel(choice, {method.name: method for method in methods}, calibration)
