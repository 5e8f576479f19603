"""Opens the models of earlier formats."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from wayvane_models.core.selection import Choice
from wayvane_models.delay.cancellations import Cancellations
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.units import NEVER, to_minutes
from wayvane_models.delay.features.target_encoding import TargetEncoding
from wayvane_models.delay.method import BASELINE, Method
from wayvane_models.delay.methods._stage_model import StageModel
from wayvane_models.delay.methods.prior import Prior
from wayvane_models.delay.methods.random_forest import RandomForest
from wayvane_models.delay.methods.xgboost import Xgboost
from wayvane_models.delay.model import Model
from wayvane_models.delay.network import Network
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.onnx_model import OnnxModel


def from_format_1(folder: Path) -> Model:
    saved = json.loads((folder / "model.json").read_bytes())
    prior, learners, encoding = saved["prior"], saved["learners"], saved["habits"]
    methods: list[Method] = [
        Prior(np.array(prior["knots"]), np.array(prior["chances"]), prior["cancelled"]),
        Xgboost({Stage[name.upper()]: _stage_model(folder, name, part) for name, part in learners["xgboost"].items()}),
    ]
    if forest := learners.get("random-forest"):
        trees = OnnxModel((folder / "random-forest.onnx").read_bytes())
        knots, within_grades = np.array(forest["knots"]), np.array(forest["within_grades"])
        methods.append(RandomForest(tuple(forest["names"]), knots, within_grades, trees))
    return Model(
        choice=Choice(saved["default"], BASELINE, (saved["default"],)),
        methods={method.name: method for method in methods},
        cuts=np.array(saved["cuts"]),
        encoding=TargetEncoding(
            np.array(encoding["keys"], np.int64), np.array(encoding["excess"], np.float32)
        ).with_icao_codes(),
        cancellations={
            Stage(int(stage)): Cancellations(tuple(part["names"]), _network(part["network"]))
            for stage, part in saved["cancellations"].items()
        },
        typical={Stage(int(stage)): medians for stage, medians in saved["typical"].items()},
        through=_trained_through(folder / "manifest.json"),
    )


def _trained_through(manifest: Path) -> int:
    """Only the service kept it."""
    if not manifest.exists():
        return -NEVER
    return to_minutes(datetime.fromisoformat(json.loads(manifest.read_bytes())["trained_through"]))


def _stage_model(folder: Path, stage: str, saved: dict[str, Any]) -> StageModel:
    trees, network = Booster((folder / f"xgboost-{stage}.trees.json").read_bytes()), _network(saved["network"])
    return StageModel(Stage[stage.upper()], tuple(saved["names"]), np.array(saved["knots"]), network, trees)


def _network(saved: dict[str, Any]) -> Network:
    layers = ([np.array(layer, np.float32) for layer in saved[name]] for name in ("weights", "biases"))
    return Network(np.array(saved["centre"], np.float32), np.array(saved["scale"], np.float32), *layers)
