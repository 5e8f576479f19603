"""Opens the models of earlier formats."""

import json
from pathlib import Path

import numpy as np

from wayvane_models.core.selection import Choice
from wayvane_models.fares.calibration import Bands
from wayvane_models.fares.method import BASELINE, Method
from wayvane_models.fares.methods.dc_airfare import DcAirfare
from wayvane_models.fares.methods.ladder import Ladder
from wayvane_models.fares.methods.stacking import Stacking
from wayvane_models.fares.methods.unchanged import Unchanged
from wayvane_models.fares.model import Model
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.onnx_model import OnnxModel

# The columns of that format's models, which it did not name.
_WEEKDAYS = "on_monday on_tuesday on_wednesday on_thursday on_friday on_saturday on_sunday"
LADDER_1 = f"""
    lead_log lead_capped {_WEEKDAYS} days_since_move last_move ago_1 ago_2 ago_3 ago_5 ago_7 ago_14 ago_28 past_mean
    past_rises past_falls past_volatility past_differs week_mean week_rises week_falls week_low past_low week_high
    past_high week_before two_before day_before day_after two_after week_after beside_low beside_median beside_high
    beside_mean beside_day_move beside_week_move beside_day_volatility beside_week_volatility beside_differs
    nearest_mean nearest_day_move nearest_week_move route_gap route_day_move route_three_day_move route_flights
    route_flights_change own_flights same_lead_low same_lead_median same_lead_high same_weekday_mean later_low
    later_median level_above level_below level_rank level_differs ahead_log left_log left_0 left_1 left_2 left_3
    move_low move_median move_high end_lowest end_low end_median end_high recent_end_lowest recent_end_median end_floor
    similar_end_low similar_end_median similar_end_high equal_end_median recent_move last_move_mean last_end_mean
    weekday_move weekday_end alike_move alike_end alike_sign alike_moved closest_move closest_sign alike_weight
    sooner_departure route_move
"""
CALENDAR_1 = (*_WEEKDAYS.split(), "after_holiday", "before_holiday")
STACKING_1 = (
    *(f"price_ago_{days}" for days in range(15)),
    *(f"price_beside_{days:+}" for days in (-14, *range(-7, 0), *range(1, 8), 14)),
    *(f"price_{lead}_weeks_back_{weeks}" for lead in ("start", "end") for weeks in range(1, 5)),
    *("lead_log", "ahead", "left_log", "popularity", "hour", *CALENDAR_1),
)


def from_format_1(folder: Path) -> Model:
    saved = json.loads((folder / "forecaster.json").read_text())
    return Model(
        choice=Choice(saved["default"], BASELINE, (saved["default"], saved["elsewhere"])),
        methods={name: _method(name, folder / name) for name in saved["bands"]},
        bands={name: Bands(np.array(scales)) for name, scales in saved["bands"].items()},
        fallback=saved["elsewhere"],
    )


def _method(name: str, folder: Path) -> Method:
    def read(file: str) -> bytes:
        return (folder / file).read_bytes()

    if name == Ladder.name:
        return Ladder(tuple(LADDER_1.split()), OnnxModel(read("network.onnx")), Booster(read("trees.json")))
    if name == DcAirfare.name:
        return DcAirfare(CALENDAR_1, OnnxModel(read("network.onnx")))
    if name == Stacking.name:
        forest, trees = OnnxModel(read("forest.onnx")), Booster(read("trees.json"))
        return Stacking(STACKING_1, forest, trees, **json.loads(read("blend.json")))
    return Unchanged()
