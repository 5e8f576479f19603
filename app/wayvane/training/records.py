"""How published versions do on observations that they were not trained on."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from wayvane.home import Home
from wayvane.local_time import LocalTime
from wayvane.registry.artifacts import Manifest
from wayvane.registry.registry import TrackRecord
from wayvane.training import gate
from wayvane.training.pipeline import AnyTask


def track(home: Home, task: AnyTask, version: str) -> None:
    """Score a version on what was imported after it was trained."""
    revision = home.observations.revision().number
    model, manifest = home.registry.load(task.name, version, task.load)
    history = _history_since(home, task, since := manifest.trained_through)
    errors, advice = task.score(model, history, since), task.track_advice and task.track_advice(model, history, since)
    forecasts, ratio = int(errors["forecasts"].sum()), gate.error_vs_baseline(errors)
    worse = forecasts >= gate.MIN_FORECASTS and (ratio or 0) > 1.01
    figures = {"forecasts": forecasts, "error_vs_baseline": ratio, "worse_than_baseline": worse, "advice": advice}
    record = TrackRecord.model_validate(figures | {"revision": revision})
    home.registry.versions.record(task.name, version, record.model_dump())


class Comparison(BaseModel):
    versions: list[Manifest]
    since: LocalTime = Field(description="The end of the later one's training data.")
    forecasts: int
    error_vs_baseline: list[float | None] = Field(description="Of each version, on what was observed since then.")


def compare(home: Home, task: AnyTask, version: str, other: str | None) -> Comparison:
    """Scores both on the observations that neither was trained on. `other` defaults to the live version."""
    names = [version, other or home.registry.live(task.name) or version]
    models, manifests = zip(*(home.registry.load(task.name, name, task.load) for name in names), strict=True)
    since = max(manifest.trained_through for manifest in manifests)
    history = _history_since(home, task, since)
    errors = [task.score(model, history, since) for model in models]
    ratios = list(map(gate.error_vs_baseline, errors))
    return Comparison(
        versions=list(manifests), since=since, forecasts=int(errors[0]["forecasts"].sum()), error_vs_baseline=ratios
    )


def _history_since(home: Home, task: AnyTask, since: datetime) -> Any:
    first = since.date() - task.reach[0] if task.reach else None
    return task.history({kind: home.observations.scan(kind, first) for kind in task.kinds})
