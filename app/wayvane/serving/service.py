"""Keeps every task's `Live` in step with the store and the registry."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from wayvane.errors import Conflict, Problem, Unavailable
from wayvane.home import Home
from wayvane.logs import log
from wayvane.serving.live import Live
from wayvane.serving.window import Window
from wayvane.tasks.task import Task

POLL_SECONDS = 0.25
RETRY_SECONDS = 10


class Service:
    def __init__(self, home: Home, tasks: Sequence[Task[Any, Any]]) -> None:
        self.home, self.tasks = home, tasks
        self.revision = home.observations.revision()
        self.live = {task.name: Live(Window(task, home.observations, home.settings.now().date())) for task in tasks}
        self.wanted: dict[str, tuple[str, dict[str, Any] | None]] = {}
        """The registry's live versions, with their track records."""
        self.refusals: dict[str, str] = {}
        """Why a task's live version is not the one being served."""
        self.failure: str | None = None
        """Why the service has stopped following the database."""
        self._tried: dict[str, tuple[str, float]] = {}
        self._refreshing = threading.Lock()
        self._follower: threading.Thread | None = None
        self.refresh(starting=True)
        for live in self.live.values():
            live.rehearse()

    def refresh(self, *, starting: bool = False) -> None:
        with self._refreshing:
            store, today = self.home.observations, self.home.settings.now().date()
            changes = store.changes_after(self.revision)
            self.wanted = self.home.registry.versions.live()
            for task in self.tasks:
                live = self.live[task.name]
                if any(change.kind in task.kinds for change in changes):
                    live = replace(live, window=Window(task, store, today, live.window, changes))
                live = self._with_live_model(task, live)
                if live is not self.live[task.name] and not starting:
                    live.rehearse()
                self.live[task.name] = live
            self.revision = changes[-1].revision if changes else self.revision

    @contextmanager
    def following(self) -> Iterator[None]:
        stop = threading.Event()

        def follow() -> None:
            while not stop.wait(POLL_SECONDS):
                try:
                    self.refresh()
                    self.failure = None
                except Exception as error:
                    if self.failure is None:
                        log.exception("cannot follow the database")
                    self.failure = str(error)

        self._follower = threading.Thread(target=follow, name="follower", daemon=True)
        self._follower.start()
        try:
            yield
        finally:
            stop.set()
            self._follower.join(10)

    def why_not_ready(self) -> str | None:
        if self._follower and not self._follower.is_alive():
            return "The thread that follows the database has died."
        return self.failure or next((why for name, why in self.refusals.items() if not self.live[name].model), None)

    def _with_live_model(self, task: Task[Any, Any], live: Live) -> Live:
        version = self.wanted[task.name][0] if task.name in self.wanted else None
        if version is None or (live.manifest and live.manifest.version == version):
            self.refusals.pop(task.name, None)
            self._tried.pop(task.name, None)
            return live
        tried, at = self._tried.get(task.name, (None, 0))
        if tried == version and time.monotonic() < at + RETRY_SECONDS:
            return live
        try:
            return self._loaded(task, live, version)
        except Unavailable:
            raise
        except Exception as error:
            self._tried[task.name] = version, time.monotonic()
            self.refusals[task.name] = (
                error.detail if isinstance(error, Problem) else f"{version} failed to load: {error}"
            )
        if live.model is None:
            with suppress(Conflict):
                return self._loaded(task, live, self.home.registry.versions.previous(task.name))
        return live

    def _loaded(self, task: Task[Any, Any], live: Live, version: str) -> Live:
        return Live(live.window, *self.home.registry.load(task.name, version, task.load))
