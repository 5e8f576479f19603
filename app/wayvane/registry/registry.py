"""Publishing, loading and choosing versions. The folders hold the weights, and the database says which count."""

import secrets
import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field

from wayvane.registry import artifacts
from wayvane.registry.artifacts import Manifest
from wayvane.store.locks import suspension_deferred
from wayvane.store.versions import Versions
from wayvane_models.training import M, Model

UNRECORDED = ".publishing"


class AdviceRecord(BaseModel):
    """Of the travellers who were told to wait and whose deadline has passed: what happened, and what they were told."""

    travellers: int
    waited: int
    saving: float = Field(description="As a share of their first prices.")
    stated_saving: float
    paid_more: float = Field(description="The share of them who did.")
    stated_paid_more: float


class TrackRecord(BaseModel):
    """How a version has done on what was imported after it was trained."""

    revision: int = Field(description="The store's revision when this was measured.")
    forecasts: int
    error_vs_baseline: float | None
    worse_than_baseline: bool
    advice: AdviceRecord | None = None


class Version(Manifest):
    live: bool
    track_record: TrackRecord | None


def new_version() -> str:
    """Sorts by age."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"[:-3] + secrets.token_hex(1)


class Registry:
    def __init__(self, root: Path, versions: Versions) -> None:
        self.root = root
        self.versions = versions
        self.lock = FileLock(root / "registry.lock")

    def publish(self, model: Model, manifest: Manifest, asked_at: float, job: int | None = None) -> Manifest:
        task, version = manifest.task, manifest.version
        with suspension_deferred(), self.lock:
            self._sweep(task)
            (unrecorded := self.root / task / f"{version}{UNRECORDED}").parent.mkdir(exist_ok=True)
            unrecorded.touch()
            manifest = artifacts.write(self.root / task / version, model, manifest)
            manifest = Manifest(**self.versions.add(manifest.model_dump(mode="json"), asked_at, job))
            unrecorded.unlink()
        return manifest

    def load(self, task: str, version: str, load: Callable[[Path], M]) -> tuple[M, Manifest]:
        manifest = self.verified(task, version)
        return load(self.root / task / version), manifest

    def live(self, task: str) -> str | None:
        return self.versions.live().get(task, (None,))[0]

    def live_manifest(self, task: str) -> Manifest | None:
        return self.manifest(task, version) if (version := self.live(task)) else None

    def of(self, task: str) -> list[Version]:
        """Newest first."""
        live = self.live(task)
        return [
            Version(**row["manifest"], live=row["version"] == live, track_record=row["track_record"])
            for row in self.versions.of(task)
        ]

    def manifest(self, task: str, version: str) -> Manifest:
        return Manifest(**self.versions.get(task, version)["manifest"])

    def promote(self, task: str, version: str) -> None:
        self.verified(task, version)
        self.versions.promote(task, version)

    def roll_back(self, task: str, expected: str | None = None) -> str:
        self.verified(task, self.versions.previous(task, expected))
        return self.versions.roll_back(task, expected)

    def prune(self, task: str, keep: int) -> list[str]:
        with self.lock:
            pruned = self.versions.prune(task, keep)
            for version in pruned:
                shutil.rmtree(self.root / task / version, ignore_errors=True)
        return pruned

    def _sweep(self, task: str) -> None:
        """Remove what an interrupted publication left. Folders that the database merely does not know are spared."""
        for marker in (self.root / task).glob(f"*{UNRECORDED}"):
            shutil.rmtree(marker.with_name(f".{marker.stem}"), ignore_errors=True)
            if all(row["version"] != marker.stem for row in self.versions.of(task)):
                shutil.rmtree(marker.with_suffix(""), ignore_errors=True)
            marker.unlink()

    def verified(self, task: str, version: str) -> Manifest:
        manifest = self.manifest(task, version)
        artifacts.verify(self.root / task / version, manifest)
        return manifest
