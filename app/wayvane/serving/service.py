"""Keeps every task's `Live` in step with the store and the registry."""

import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any

from wayvane.errors import Conflict, Problem, Unavailable
from wayvane.faults import FAULTS
from wayvane.home import Home
from wayvane.logs import log
from wayvane.serving.freshness import FeedWatch
from wayvane.serving.live import Live
from wayvane.serving.monitor import Monitor
from wayvane.serving.window import Window
from wayvane.store.changes import Revision
from wayvane.tasks.task import Task

POLL_SECONDS = 0.25
RETRY_SECONDS = 10


class Service:
    def __init__(self, home: Home, tasks: Sequence[Task[Any, Any]], asked: Collection[date] = ()) -> None:
        """A command knows beforehand which days will be `asked` about."""
        self.home, self.tasks, self.asked, self.monitor = home, tasks, asked, Monitor(home)
        self.live: dict[str, Live] = {}
        self.wanted: dict[str, tuple[str, dict[str, Any] | None]] = {}
        """The registry's live versions, with their track records."""
        self.refusals: dict[str, str] = {}
        """Why a task's live version is not the one being served."""
        self.faults: dict[str, str] = {}
        """Why a task has no `Live`: its stored rows could not be arranged."""
        self.failure: str | None = None
        """Why the service has stopped following the database."""
        self.stalled: dict[str, str] = {}
        """Why work beside the server, such as checking watches, fails."""
        self.undelivered_alerts: int | None = None
        self.feeds = {task.name: FeedWatch() for task in tasks}
        self._loaders, self._loading = ThreadPoolExecutor(len(tasks), "window"), dict[str, Future[Window]]()
        self._failed: dict[object, float] = {}
        """When each attempt that is not to be repeated at once failed."""
        self._refreshing, self._refreshed = threading.Lock(), 0.0
        self._threads: list[threading.Thread] = []
        self.refresh()

    def serving(self, task: str) -> Live:
        if live := self.live.get(task):
            return live
        raise Unavailable(self.faults[task])

    def refresh(self) -> None:
        with self._refreshing:
            revision, today = self.home.observations.revision(), self.home.settings.now().date()
            self.wanted = self.home.registry.versions.live()
            tasks = [task for task in self.tasks if not self._failed_lately((task.name, revision))]
            for task in tasks:  # all are begun before any is waited for
                live = self.live.get(task.name)
                if task.name not in self._loading and (live is None or live.window.has_surplus(today)):
                    self._loading[task.name] = self._loaders.submit(
                        Window.load, task, self.home.observations, today, self.asked
                    )
            for task in tasks:
                with self._contained(task.name, revision):
                    self._follow_task(task, revision, today)
            self._refreshed = time.monotonic()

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
        """A feed's own imports keep a server up to date, and should not have to wait for this."""
        try:
            if self.failure or not (self._refreshing.locked() or time.monotonic() < self._refreshed + POLL_SECONDS):
                self.refresh()
            for name, live in list(self.live.items()):  # no import waits for the feeds that are slow to measure
                self.feeds[name].follow(live.window, self.home.settings.now().date())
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

    def _follow_task(self, task: Task[Any, Any], revision: Revision, today: date) -> None:
        before, loading = self.live.get(task.name), self._loading.get(task.name)
        if loading and (before is None or loading.done()):  # a window with surplus days serves until then
            window, is_loaded = self._loading.pop(task.name).result(), True
        else:
            window, is_loaded = self.live[task.name].window, False
        window = window if window.revision == revision else window.caught_up(today)
        live = self._with_live_model(task, before.with_window(window) if before else Live(window))
        if is_loaded or not before or live.model is not before.model:
            live.warm_up()
        self.live[task.name] = live
        self.faults.pop(task.name, None)
        if self.feeds[task.name].is_quick:
            self.feeds[task.name].follow(window, today)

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
