"""Opens the models of earlier formats."""

import json
from pathlib import Path

from wayvane_models.advice.method import BASELINE
from wayvane_models.advice.methods.stopping import Stopping
from wayvane_models.advice.model import Model, Threshold
from wayvane_models.core.selection import Choice
from wayvane_models.fares.migration import LADDER_1
from wayvane_models.runtime.onnx_model import OnnxModel

STOPPING_1 = f"""
    {LADDER_1} on_the_way_low on_the_way_median wait_log deadline_lead_log wait_drop wait_midway alike_wait_drop
    alike_wait_midway alike_wait_dropped alike_wait_lowest
"""


def from_format_1(folder: Path) -> Model:
    if (folder / "forecaster.json").exists() and not (folder / "advice.json").exists():
        return Model()  # there was too little history
    thresholds = {name: Threshold(**each) for name, each in json.loads((folder / "advice.json").read_text()).items()}
    stopping = Stopping(tuple(STOPPING_1.split()), OnnxModel((folder / "advice.onnx").read_bytes()))
    choice = Choice(stopping.name, BASELINE, (stopping.name,)) if thresholds["normal"].margin else Model().choice
    return Model(choice, {stopping.name: stopping}, {stopping.name: thresholds})
