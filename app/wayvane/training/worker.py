"""The worker: it runs queued jobs and keeps track records, each in a process of its own, at low priority."""

import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from wayvane.errors import Problem, Unavailable
from wayvane.home import Home
from wayvane.logs import log, log_as_json
from wayvane.scratch import scratch_folder
from wayvane.settings import Settings
from wayvane.store.jobs import Job
from wayvane_models.processes import end_with_parent
from wayvane_models.training import prefixed

POLL_SECONDS = 0.5
NICENESS = 19


class Step(NamedTuple):
    name: str | None
    share: float


class Outcome(NamedTuple):
    result: list[dict[str, Any]]
    error: str | None


class Worker:
    def __init__(self, home: Home) -> None:
        self.home, self.settings = home, home.settings
        self.stop = threading.Event()
        self.tracked_at = time.monotonic()

    def run(self) -> None:
        while not self.stop.is_set():
            try:
                self._turn()
            except Unavailable as problem:
                log.warning("worker waits for the database", cause=problem.detail)
            self.stop.wait(POLL_SECONDS)

    def _turn(self) -> None:
        if self.settings.retrain_hours and self.home.observations.revision().number:
            self.home.jobs.queue_if_due("all", self.settings.retrain_hours * 3600)
        if job := self.home.jobs.claim(self.settings.job_lease_seconds):
            self._see_through(job)
        elif time.monotonic() > self.tracked_at + self.settings.track_minutes * 60:
            revision, live = self.home.observations.revision().number, self.home.registry.versions.live()
            if stale := {
                task: version for task, (version, record) in live.items() if (record or {}).get("revision") != revision
            }:
                with _spawned(_track, self.settings, stale) as pipe:
                    while not (self.stop.is_set() or pipe.poll(POLL_SECONDS)):
                        pass
            self.tracked_at = time.monotonic()

    def _see_through(self, job: Job) -> None:
        jobs, step = self.home.jobs, Step(None, 0)
        log.info("job started", job=job["id"], task=job["task"], attempt=job["attempts"])
        with _spawned(_train, self.settings, dict(job)) as pipe:
            while not self.stop.wait(POLL_SECONDS):
                try:
                    while pipe.poll():
                        message = pipe.recv()
                        if isinstance(message, Outcome):
                            log.info("job ended", job=job["id"], error=message.error)
                            return jobs.finish(job, *message)
                        step = message
                except EOFError:
                    log.warning("job's process died", job=job["id"])
                    return jobs.release(job, blameless=False)
                with suppress(Unavailable):  # the training may outlast the outage
                    if not jobs.renew(job, self.settings.job_lease_seconds, *step):
                        return None
        return jobs.release(job, blameless=True)


def work() -> None:
    """Be a worker until told to stop."""
    end_with_parent()
    log_as_json()
    with Home() as home:
        worker = Worker(home)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: threading.Thread(target=worker.stop.set).start())
        worker.run()


@contextmanager
def _spawned(function: Callable[..., None], *args: Any) -> Iterator[Connection]:
    """Spawned, never forked: OpenMP hangs in a fork."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    with ours, scratch_folder() as scratch:  # a killed process cannot tidy up
        process = multiprocessing.get_context("spawn").Process(target=_begin, args=(scratch, function, theirs, *args))
        process.start()
        theirs.close()
        try:
            yield ours
        finally:
            process.kill()
            process.join()


def _begin(scratch: Path, function: Callable[..., None], *args: Any) -> None:
    tempfile.tempdir = str(scratch)
    os.nice(NICENESS)
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"  # it tidies up after a cancelled job, but not in JSON
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the worker, which puts the job back
    end_with_parent()
    log_as_json()
    function(*args)


def _train(pipe: Connection, settings: Settings, job: dict[str, Any]) -> None:
    from wayvane.faults import FAULTS
    from wayvane.training import pipeline

    result, errors = [], []
    with Home(settings) as home:
        try:
            tasks = pipeline.chosen_tasks(home, job["task"])
        except Unavailable:
            raise
        except Problem as problem:
            return pipe.send(Outcome([], problem.detail))
        for task in tasks:
            try:
                if job["task"] == "all" and (why := pipeline.why_spared(home, task)):
                    result.append({"task": task.name, "version": None, "passed_gate": False, "gate": why})
                    continue
                progress = prefixed(task.name, lambda *step: pipe.send(Step(*step)))
                request = pipeline.Request(progress=progress, asked_at=job["queued_at"], job=job["id"])
                result.append(pipeline.train(home, task, request).brief())
            except Unavailable:
                raise  # the job is tried again
            except FAULTS as error:
                log.exception("training failed", task=task.name)
                errors.append(f"{task.name}: {error}")
    return pipe.send(Outcome(result, " ".join(errors) or None))


def _track(pipe: Connection, settings: Settings, versions: dict[str, str]) -> None:
    from wayvane.faults import FAULTS
    from wayvane.tasks import task_named
    from wayvane.training import records

    with pipe, Home(settings) as home:
        for task, version in versions.items():
            try:
                records.track(home, task_named(task), version)
            except FAULTS:
                log.exception("track record failed", task=task)
