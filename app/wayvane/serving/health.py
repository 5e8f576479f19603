"""How the service is doing, for `/health` and `/metrics`."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from wayvane.local_time import LocalTime
from wayvane.registry.registry import TrackRecord
from wayvane.serving.service import Service

MISSED_STEPS = 3


class TaskHealth(BaseModel):
    version: str | None = Field(description="The version being served.")
    method: str | None
    trained_through: LocalTime | None
    simulated: bool
    newest_data: date | None
    data_age_days: int | None
    feed_stopped: bool = Field(description=f"Nothing new for more than {MISSED_STEPS} of the data's usual steps.")
    track_record: TrackRecord | None
    problem: str | None = Field(description="Why the version that should be live is not being served.")


class Health(BaseModel):
    status: Literal["ok", "degraded"]
    problem: str | None = None
    tasks: dict[str, TaskHealth] | None = Field(None, description="Left out for a caller who needs a key and has none.")


def health_of(service: Service) -> Health:
    tasks = {name: _task_health(service, name) for name in service.live}
    problem = service.why_not_ready()
    failing = problem or any(task.problem for task in tasks.values())
    return Health(status="degraded" if failing else "ok", problem=problem, tasks=tasks)


def _task_health(service: Service, name: str) -> TaskHealth:
    window, manifest = service.live[name].window, service.live[name].manifest
    age = (service.home.settings.now().date() - window.newest).days if window.newest else None
    wanted, record = service.wanted.get(name, (None, None))
    return TaskHealth(
        version=manifest.version if manifest else None,
        method=manifest.method if manifest else None,
        trained_through=manifest.trained_through if manifest else None,
        simulated=window.simulated or bool(manifest and manifest.simulated),
        newest_data=window.newest,
        data_age_days=age,
        feed_stopped=age is not None and age > MISSED_STEPS * window.step,
        track_record=TrackRecord(**record) if record and manifest and manifest.version == wanted else None,
        problem=service.refusals.get(name),
    )
