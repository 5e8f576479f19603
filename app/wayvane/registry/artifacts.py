"""An artifact: an immutable folder of weights, with a manifest that vouches for them."""

import hashlib
import os
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from wayvane.errors import Conflict
from wayvane.local_time import LocalTime
from wayvane_models.training import Model, Table

FORMAT = 2
MANIFEST = "manifest.json"


class Damaged(Conflict):
    code, title = "damaged-artifact", "The artifact cannot be used"


class Source(BaseModel):
    """The rows of one kind that training read."""

    rows: int
    first: str | None
    last: str | None
    fingerprint: str


class Manifest(BaseModel):
    format: int = FORMAT
    task: str
    version: str
    created_at: datetime
    method: str = Field(description="The method that won the backtest.")
    trained_through: LocalTime
    simulated: bool
    data: dict[str, Source]
    from_files: bool = Field(False, description="Whether it was trained with `--data`, and not on the store.")
    engine: str = Field("local", description="Where it was trained.")
    seed: int
    methods: list[str] = Field(description="The methods asked for besides the default ones.")
    tune: bool
    settings: dict[str, str]
    libraries: dict[str, str]
    error_vs_baseline: float | None = Field(description="In the backtest. Below 1 is better than the baseline.")
    passed_gate: bool = Field(description="Whether it went live.")
    gate: str = Field(description="Why it did or did not go live.")
    report: list[Table]
    notes: list[str]
    checksums: dict[str, str] = Field(default_factory=dict, description="SHA-256 of each file.")

    def brief(self) -> dict[str, Any]:
        fields = {"task", "version", "method", "error_vs_baseline", "passed_gate", "gate", "notes"}
        return self.model_dump(mode="json", include=fields)


def write(folder: Path, model: Model, manifest: Manifest) -> Manifest:
    """The folder appears whole, or not at all. Returns the manifest with its checksums."""
    draft = folder.with_name(f".{folder.name}")
    draft.mkdir(parents=True)
    try:
        model.save(draft)
        manifest = manifest.model_copy(update={"checksums": _checksums(draft)})
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
        for path in [*draft.rglob("*"), draft]:
            _flush(path)
        draft.rename(folder)
        _flush(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return manifest


def verify(folder: Path, manifest: Manifest) -> None:
    name = f"{manifest.task} version {manifest.version}"
    if manifest.format > FORMAT:
        raise Damaged(f"The {name} is from a newer Wayvane (format {manifest.format}). Upgrade.")
    found = _checksums(folder)
    if bad := [file for file, checksum in manifest.checksums.items() if found.get(file) != checksum]:
        raise Damaged(f"The {name} is damaged: {', '.join(bad)} is missing or fails its checksum. Train again.")


def _checksums(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
