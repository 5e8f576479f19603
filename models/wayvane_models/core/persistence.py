"""Saving and loading any model: its dataclasses as one JSON document, and its trees and networks as files beside it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from wayvane_models.core.method import Method
from wayvane_models.errors import InputError
from wayvane_models.runtime.boosting import Booster
from wayvane_models.runtime.onnx_model import OnnxModel

FORMAT = 2
SUFFIXES = {Booster: "trees.json", OnnxModel: "onnx"}


class Saveable:
    task: ClassVar[str]

    def save(self, folder: Path | str) -> None:
        """Makes the folder if need be. A model that is there already is replaced, in one step."""
        (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
        files: dict[str, bytes] = {}
        document = {"format": FORMAT, "model": _encoded(self, self.task, files)}
        for name, content in files.items():
            (folder / name).write_bytes(content)
        (draft := folder / f"{self.task}.draft").write_text(json.dumps(document), encoding="utf-8")
        draft.replace(folder / f"{self.task}.model.json")
        for stale in folder.glob(f"{self.task}.weights.*"):
            if stale.name not in files:
                stale.unlink()

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        folder = Path(folder)
        if not (path := folder / f"{cls.task}.model.json").exists():
            try:
                return import_module(f"wayvane_models.{cls.task}.migration").from_format_1(folder)
            except FileNotFoundError as error:
                raise InputError(f"{folder} holds no saved {cls.task} model.") from error
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise InputError(f"The model in {folder} is from a newer Wayvane (format {document['format']}). Upgrade.")
        return _converted(folder, document["model"], cls)


def _encoded(value: Any, task: str, files: dict[str, bytes]) -> Any:
    if type(value) in SUFFIXES:  # named by content, so that saving again never overwrites a file that is in use
        name = f"{task}.weights.{hashlib.sha256(value.raw).hexdigest()[:16]}.{SUFFIXES[type(value)]}"
        files[name] = value.raw
        return name
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.name, "values": value.tolist()}
    if is_dataclass(value):
        encoded = {field.name: _encoded(getattr(value, field.name), task, files) for field in fields(value)}
        return {"method": value.name, "fields": encoded} if isinstance(value, Method) else encoded
    if isinstance(value, Mapping):
        return {key: _encoded(part, task, files) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_encoded(part, task, files) for part in value]
    return value.item() if isinstance(value, np.generic) else value


def _converted(folder: Path, saved: Any, kind: Any) -> Any:
    return msgspec.convert(saved, kind, str_keys=True, dec_hook=partial(_decoded, folder))


def _decoded(folder: Path, kind: Any, saved: Any) -> Any:
    """The types that msgspec does not know."""
    if kind in SUFFIXES:
        return kind((folder / Path(saved).name).read_bytes())
    if "method" in saved:
        return _converted(folder, saved["fields"], kind.named(saved["method"]))
    return np.array(saved["values"], saved["dtype"])
