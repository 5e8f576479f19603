"""Retraining jobs and model versions."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from wayvane import isolated
from wayvane.api.executors import Executors
from wayvane.api.routing import router_for
from wayvane.errors import NoModel
from wayvane.registry.registry import Version
from wayvane.serving.service import Service
from wayvane.tasks import task_named
from wayvane.training.pipeline import chosen_tasks
from wayvane.training.records import Comparison
from wayvane_models.training import Table

JobId = Annotated[int, Path(ge=1, lt=2**31)]
VersionName = Annotated[str, Field(pattern=r"^[0-9a-f-]{1,64}$")]


class Retraining(BaseModel):
    model_config = ConfigDict(extra="forbid")

    task: str = Field("all", max_length=50, examples=["fares"], description="`all` is every task that has data.")


class Job(BaseModel):
    id: int
    task: str
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    attempts: int
    step: str | None
    progress: float = Field(description="The share of the step that is done.")
    result: list[dict[str, Any]] | None = Field(description="Each task's new version, and what the gate said.")
    error: str | None
    queued_at: datetime
    finished_at: datetime | None


class Promotion(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: VersionName


class Rollback(BaseModel):
    model_config = ConfigDict(extra="forbid")

    expected: VersionName | None = Field(None, description="Unless this version is live, the answer is 409.")


class LiveVersion(BaseModel):
    task: str
    live: str


class VersionReport(BaseModel):
    version: str
    simulated: bool
    error_vs_baseline: float | None
    report: list[Table]
    notes: list[str]


class Pruned(BaseModel):
    pruned: list[str]


def routes(service: Service, executors: Executors) -> list[APIRouter]:
    router, reading = router_for("admin", "models"), router_for("read", "models")
    home, registry = service.home, service.home.registry

    @router.post("/retrain", status_code=202)
    def retrain(response: Response, asked: Retraining | None = None) -> Job:
        """Queue a training job, or join the one that is waiting."""
        task = (asked or Retraining()).task
        chosen_tasks(home, task)
        job = home.jobs.queue(task)
        response.headers["Location"] = f"/jobs/{job['id']}"
        return Job.model_validate(dict(job))

    @router.get("/jobs")
    def list_jobs(limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> list[Job]:
        """Newest first."""
        return [Job.model_validate(dict(job)) for job in home.jobs.latest(limit)]

    @router.get("/jobs/{id}")
    def get_job(id: JobId) -> Job:
        return Job.model_validate(dict(home.jobs.get(id)))

    @router.post("/jobs/{id}/cancel")
    def cancel_job(id: JobId) -> Job:
        return Job.model_validate(dict(home.jobs.cancel(id)))

    @router.get("/models")
    def list_models() -> dict[str, list[Version]]:
        """Each task's versions, newest first."""
        return {task.name: registry.of(task.name) for task in service.tasks}

    @router.get("/models/{task}/compare")
    async def compare_models(task: str, version: VersionName, other: VersionName | None = None) -> Comparison:
        """Two versions side by side. `other` defaults to the live one."""
        work = partial(
            executors.bulk_sandbox.call, isolated.compare, home.settings, task_named(task).name, version, other
        )
        with executors.bulk.place():
            return await executors.bulk.run(work)

    @router.post("/models/{task}/promote")
    def promote_model(task: str, promotion: Promotion) -> LiveVersion:
        """Make a version live, whatever the gate said."""
        registry.promote(task_named(task).name, promotion.version)
        service.catch_up()
        return LiveVersion(task=task, live=promotion.version)

    @router.post("/models/{task}/rollback")
    def roll_back_model(task: str, rollback: Rollback | None = None) -> LiveVersion:
        """Go back to the version that was live before."""
        version = registry.roll_back(task_named(task).name, rollback.expected if rollback else None)
        service.catch_up()
        return LiveVersion(task=task, live=version)

    @router.post("/models/{task}/prune")
    def prune_models(task: str, keep: Annotated[int, Query(ge=0, le=10_000)] = 5) -> Pruned:
        """Delete all but the `keep` newest versions, the live one and the one before it."""
        return Pruned(pruned=registry.prune(task_named(task).name, keep))

    @reading.get("/models/{task}/report")
    def model_report(task: str) -> VersionReport:
        """The backtest of the version being served."""
        if manifest := service.serving(task_named(task).name).manifest:
            return VersionReport(**dict(manifest))
        raise NoModel(f"No {task} model is live.")

    return [router, reading]
