"""XGBoost models that answer the same before and after saving."""

import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.compute import cores


def import_xgboost_alone() -> None:
    """For a process that only predicts. XGBoost would import scikit-learn and pandas, for a second and 100 MB."""
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        try:
            import_module("xgboost")
        finally:
            del sys.modules["sklearn"]


class Booster:
    """Predicts on one thread, which is the quickest for the few rows of a request."""

    def __init__(self, raw: bytes) -> None:
        import xgboost

        self.raw = raw
        self.trees = xgboost.Booster(model_file=bytearray(raw))
        self.trees.set_param({"nthread": 1})

    @classmethod
    def fit(
        cls, params: Mapping[str, Any], rounds: int, features: NDArray[Any], label: NDArray[Any], **columns: Any
    ) -> Self:
        """`columns` are XGBoost's `weight` and `base_margin`."""
        import xgboost

        rows = xgboost.QuantileDMatrix(features, label, max_bin=params.get("max_bin"), nthread=cores(), **columns)
        return cls(bytes(xgboost.train({"nthread": cores(), **params}, rows, rounds).save_raw("ubj")))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(path.read_bytes())

    def save(self, path: Path) -> None:
        path.write_bytes(self.raw)

    def predict(self, features: NDArray[Any], **options: Any) -> NDArray[np.float32]:
        return self.trees.inplace_predict(features, validate_features=False, **options)
