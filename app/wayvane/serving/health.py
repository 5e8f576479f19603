"""How the service is doing, for `/health` and `/metrics`."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from wayvane.local_time import LocalTime
from wayvane.registry.registry import TrackRecord
from wayvane.serving.freshness import MISSED_STEPS
from wayvane.serving.service import Service


class TaskHealth(BaseModel):
    version: str | None = Field(description="The version being served.")
    method: str | None
    trained_through: LocalTime | None
    simulated: bool
    newest_data: date | None
    data_age_days: int | None
    feed_stopped: bool = Field(description=f"Most of the feed has missed over {MISSED_STEPS} of its usual steps.")
    track_record: TrackRecord | None
    problem: str | None = Field(description="Why the task, or its live version, is not being served.")


class Health(BaseModel):
    status: Literal["ok", "degraded"]
    problem: str | None = None
    undelivered_alerts: int | None = Field(None, description="Those that the webhook has failed to take so far.")
    tasks: dict[str, TaskHealth] | None = Field(None, description="Left out for a caller who needs a key and has none.")


def health_of(service: Service) -> Health:
    tasks = {task.name: _task_health(service, task.name) for task in service.tasks}
    problem = service.why_not_ready() or service.monitor.unwritable or next(iter(list(service.stalled.values())), None)
    failing = problem or any(task.problem for task in tasks.values())
    undelivered = service.undelivered_alerts
    return Health(status="degraded" if failing else "ok", problem=problem, undelivered_alerts=undelivered, tasks=tasks)


def _task_health(service: Service, name: str) -> TaskHealth:
    live, today = service.live.get(name), service.home.settings.now().date()
    manifest, fresh = (live.manifest, service.feeds[name].freshness) if live else (None, None)
    wanted, record = service.wanted.get(name, (None, None))
    return TaskHealth(
        version=manifest.version if manifest else None,
        method=manifest.method if manifest else None,
        trained_through=manifest.trained_through if manifest else None,
        simulated=bool((live and live.window.simulated) or (manifest and manifest.simulated)),
        newest_data=fresh.newest if fresh else None,
        data_age_days=max((today - fresh.newest).days, 0) if fresh else None,
        feed_stopped=bool(fresh and today > fresh.due),
        track_record=TrackRecord(**record) if record and manifest and manifest.version == wanted else None,
        problem=service.faults.get(name) or service.refusals.get(name),
    )
