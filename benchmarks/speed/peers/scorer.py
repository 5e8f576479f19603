"""What every peer serves: Wayvane's own models, from the folder that MODELS names, on ready-made features."""

import os
from pathlib import Path

import numpy as np
import onnxruntime
import xgboost

BATCHING = os.environ["BATCHING"] == "1"
PORT = int(os.environ["PORT"])


class Scorer:
    def __init__(self) -> None:
        folder, options = Path(os.environ["MODELS"]), onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.boosters = [xgboost.Booster({"nthread": 1}, model_file=path) for path in folder.glob("*.json")]
        self.networks = [onnxruntime.InferenceSession(path, options) for path in folder.glob("*.onnx")]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """A few numbers for each row, so that no peer writes out more than Wayvane does."""
        rows = np.asarray(rows, np.float32)
        answers = [booster.inplace_predict(rows, validate_features=False) for booster in self.boosters]
        answers += [network.run(None, {network.get_inputs()[0].name: rows})[0] for network in self.networks]
        return np.column_stack(answers)[:, :5]

    def each(self, requests: list[list[list[float]]]) -> list[list[list[float]]]:
        answers = self(np.concatenate(requests))
        return [part.tolist() for part in np.split(answers, np.cumsum([len(rows) for rows in requests])[:-1])]
