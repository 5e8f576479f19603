"""The queue of training jobs. A worker holds a job by a lease, which it renews while it lives."""

import time
from typing import Any

import sqlalchemy as sa

from wayvane.errors import Conflict, Unknown
from wayvane.store.database import Database
from wayvane.store.tables import jobs

MAX_ATTEMPTS = 3
OPEN = ("queued", "running")
Job = sa.RowMapping


class Jobs:
    def __init__(self, database: Database) -> None:
        self.database = database

    def queue(self, task: str) -> Job:
        """Add a job, or join one for the same task that is still waiting."""
        with self.database.writing("jobs") as connection:
            return _queue(connection, task)

    def queue_if_due(self, task: str, seconds: float) -> None:
        """Add a job unless one for the task was queued in the last `seconds`."""
        recent = sa.select(sa.exists().where(jobs.c.task == task, jobs.c.queued_at > time.time() - seconds))
        if not self._holds(recent):
            with self.database.writing("jobs") as connection:
                if not connection.scalar(recent):
                    _queue(connection, task)

    def get(self, job_id: int) -> Job:
        with self.database.reading() as connection:
            job = connection.execute(sa.select(jobs).filter_by(id=job_id)).mappings().first()
        if job is None:
            raise Unknown(f"There is no job {job_id}. GET /jobs lists them.")
        return job

    def latest(self, limit: int) -> list[Job]:
        with self.database.reading() as connection:
            return list(connection.execute(sa.select(jobs).order_by(jobs.c.id.desc()).limit(limit)).mappings())

    def cancel(self, job_id: int) -> Job:
        with self.database.writing("jobs") as connection:
            still_open = sa.update(jobs).where(jobs.c.id == job_id, jobs.c.state.in_(OPEN))
            connection.execute(still_open.values(state="cancelled", finished_at=time.time()))
        job = self.get(job_id)
        if job["state"] != "cancelled":
            raise Conflict(f"Job {job_id} has already {job['state']}.")
        return job

    def claim(self, lease_seconds: float) -> Job | None:
        """Take the oldest job that waits, or whose worker has died."""
        abandoned = (jobs.c.state == "running") & (jobs.c.lease_until < time.time())
        free = (jobs.c.state == "queued") | abandoned
        if not self._holds(sa.select(sa.exists().where(free))):
            return None
        with self.database.writing("jobs") as connection:
            hopeless = sa.update(jobs).where(free, jobs.c.attempts >= MAX_ATTEMPTS)
            error = f"Its process died {MAX_ATTEMPTS} times. It may have run out of memory."
            connection.execute(hopeless.values(state="failed", error=error, finished_at=time.time()))
            oldest = sa.update(jobs).where(jobs.c.id == sa.select(sa.func.min(jobs.c.id)).where(free).scalar_subquery())
            taken = oldest.values(
                state="running", attempts=jobs.c.attempts + 1, lease_until=time.time() + lease_seconds
            )
            return connection.execute(taken.returning(jobs)).mappings().first()

    def renew(self, job: Job, lease_seconds: float, step: str | None, progress: float) -> bool:
        """False once the job is cancelled or another worker has it."""
        return self._update(job, lease_seconds, step=step, progress=progress)

    def finish(self, job: Job, result: list[dict[str, Any]], error: str | None) -> None:
        state = "failed" if error else "succeeded"
        self._update(job, state=state, result=result, error=error, step=None, progress=1, finished_at=time.time())

    def release(self, job: Job, *, blameless: bool) -> None:
        """Put a job back. The attempt is not counted if it was stopped on purpose."""
        self._update(job, state="queued", attempts=job["attempts"] - blameless)

    def _update(self, job: Job, lease_seconds: float = 0, **values: Any) -> bool:
        # The time tells it from another job that has the same id after a restore.
        held = sa.update(jobs).filter_by(state="running", **{key: job[key] for key in ("id", "attempts", "queued_at")})
        with self.database.writing("jobs") as connection:
            return connection.execute(held.values(lease_until=time.time() + lease_seconds, **values)).rowcount == 1

    def _holds(self, condition: sa.Select[bool]) -> bool:
        with self.database.reading() as connection:
            return bool(connection.scalar(condition))


def _queue(connection: sa.Connection, task: str) -> Job:
    """A job that is joined counts as asked for now, so it may replace a version that was chosen while it waited."""
    joined = sa.update(jobs).filter_by(task=task, state="queued").values(queued_at=time.time())
    new = sa.insert(jobs).values(task=task, state="queued", attempts=0, progress=0, queued_at=time.time())
    waiting = connection.execute(joined.returning(jobs)).mappings().all()
    return waiting[0] if waiting else connection.execute(new.returning(jobs)).mappings().one()
