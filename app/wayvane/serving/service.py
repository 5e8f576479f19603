"""Keeps every task's `Live` in step with the store and the registry."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from wayvane.errors import Conflict, Problem, Unavailable
from wayvane.faults import FAULTS
from wayvane.home import Home
from wayvane.logs import log
from wayvane.serving.live import Live
from wayvane.serving.monitor import Monitor
from wayvane.serving.window import Window
from wayvane.store.changes import Revision
from wayvane.tasks.task import Task

POLL_SECONDS = 0.25
RETRY_SECONDS = 10


class Service:
    def __init__(self, home: Home, tasks: Sequence[Task[Any, Any]]) -> None:
        self.home, self.tasks, self.monitor = home, tasks, Monitor(home)
        self.live: dict[str, Live] = {}
        self.wanted: dict[str, tuple[str, dict[str, Any] | None]] = {}
        """The registry's live versions, with their track records."""
        self.refusals: dict[str, str] = {}
        """Why a task's live version is not the one being served."""
        self.faults: dict[str, str] = {}
        """Why a task has no `Live`: its stored rows could not be arranged."""
        self.failure: str | None = None
        """Why the service has stopped following the database."""
        self._seen: dict[str, Revision] = {}
        self._failed: dict[object, float] = {}
        """When each attempt that is not to be repeated at once failed."""
        self._refreshing = threading.Lock()
        self._threads: list[threading.Thread] = []
        self.refresh()

    def serving(self, task: str) -> Live:
        if live := self.live.get(task):
            return live
        raise Unavailable(self.faults[task])

    def refresh(self) -> None:
        with self._refreshing:
            revision = self.home.observations.revision()
            self.wanted = self.home.registry.versions.live()
            updated = {}
            # Histories are arranged in threads, so all are begun before any is waited for.
            for task in self.tasks:
                if not self._failed_lately((task.name, revision)):
                    with self._contained(task.name, revision):
                        updated[task.name] = self._with_live_model(task, self._with_new_rows(task, revision))
            for name, live in updated.items():
                with self._contained(name, revision):
                    if live is not self.live.get(name):
                        live.warm_up()
                    self.live[name], self._seen[name] = live, revision
                    self.faults.pop(name, None)

    def catch_up(self) -> None:
        """After a write of this process. That write stands, even if the database has gone away since."""
        with suppress(Unavailable):
            self.refresh()

    @contextmanager
    def following(self) -> Iterator[None]:
        stop = threading.Event()

        def repeat(work: Callable[[], None]) -> None:
            while not stop.wait(POLL_SECONDS):
                work()

        self._threads = [
            threading.Thread(target=repeat, args=[work], daemon=True) for work in (self._follow, self.monitor.check)
        ]
        for thread in self._threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in self._threads:
                thread.join(10)
            self.monitor.close()

    def why_not_ready(self) -> str | None:
        if not all(thread.is_alive() for thread in self._threads):
            return "A thread that follows the database has died."
        unloaded = (why for name, why in self.refusals.items() if (live := self.live.get(name)) and not live.model)
        return self.monitor.unreachable or self.failure or next(unloaded, None)

    def _follow(self) -> None:
        try:
            self.refresh()
            self.failure = None
        except Exception as error:
            if self.failure is None:
                log.exception("cannot follow the database")
            self.failure = str(error)

    @contextmanager
    def _contained(self, task: str, revision: Revision) -> Iterator[None]:
        """One task's fault must not stop the others, and its old rows must not pass for the stored ones."""
        try:
            yield
        except Unavailable:
            raise
        except FAULTS as error:
            log.exception("cannot arrange the history", task=task)
            self.faults[task] = f"The stored {task} data cannot be used: {type(error).__name__}: {error}"
            self._failed[task, revision] = time.monotonic()
            self.live.pop(task, None)

    def _failed_lately(self, attempt: object) -> bool:
        self._failed = {each: at for each, at in self._failed.items() if time.monotonic() < at + RETRY_SECONDS}
        return attempt in self._failed

    def _with_new_rows(self, task: Task[Any, Any], revision: Revision) -> Live:
        store, today, live = self.home.observations, self.home.settings.now().date(), self.live.get(task.name)
        if live is None:
            return Live(Window(task, store, today))
        changes = [] if revision == self._seen[task.name] else store.changes_after(self._seen[task.name])
        if changes is None:
            log.warning("the database has gone back in time", task=task.name)
            return replace(live, window=Window(task, store, today))
        if any(change.kind in task.kinds for change in changes):
            return replace(live, window=Window(task, store, today, live.window, changes))
        return live

    def _with_live_model(self, task: Task[Any, Any], live: Live) -> Live:
        version = self.wanted[task.name][0] if task.name in self.wanted else None
        if version is None or (live.manifest and live.manifest.version == version):
            self.refusals.pop(task.name, None)
            return Live(live.window) if version is None and live.manifest else live
        if self._failed_lately(version) and task.name in self.refusals:
            return live
        try:
            loaded = self._loaded(task, live, version)
        except Unavailable:
            raise
        except Exception as error:
            self._failed[version] = time.monotonic()
            cause = error.detail if isinstance(error, Problem) else f"{version} failed to load: {error}"
            self.refusals[task.name] = cause
        else:
            self.refusals.pop(task.name, None)
            return loaded
        if live.model is None:
            with suppress(Conflict):
                return self._loaded(task, live, self.home.registry.versions.previous(task.name))
        return live

    def _loaded(self, task: Task[Any, Any], live: Live, version: str) -> Live:
        return Live(live.window, *self.home.registry.load(task.name, version, task.load))
