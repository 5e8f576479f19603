"""The demo: a home of its own, filled and trained from nothing."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from filelock import FileLock
from platformdirs import user_cache_path

from wayvane.home import Home
from wayvane.ingest.importing import import_frame
from wayvane.ingest.kinds import KINDS
from wayvane.store.tables import SHAPES
from wayvane.tasks import all_tasks, task_named
from wayvane.tasks.task import Task
from wayvane.training import pipeline

TRAINING_ORDER = ("cards", "fares", "delay", "flow")
READY = "Every task of the demo is ready."


def enter_demo_home() -> Home:
    """Point this process, and those that it starts, away from any real home and database."""
    os.environ["WAYVANE_HOME"] = str(user_cache_path("wayvane") / "demo")
    for name in [name for name in os.environ if name.upper() == "WAYVANE_DATABASE_URL"]:
        del os.environ[name]
    return Home()


@contextmanager
def preparing() -> Iterator[None]:
    """In a process of its own, so that the server opens at once and shows each task as it becomes ready."""
    process = multiprocessing.get_context("spawn").Process(target=_prepare_and_say_so)
    process.start()
    try:
        yield
    finally:
        process.terminate()
        process.join()


def _prepare_and_say_so() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Home() as home:
        prepare(home)
    print(READY, flush=True)


def prepare(home: Home) -> None:
    """Bring the data up to today, and train the tasks that have no model, the quickest first."""
    with FileLock(home.settings.folder() / "demo.lock"):
        for task in all_tasks():
            _fill(home, task)
        for name in TRAINING_ORDER:
            if not home.registry.live(name):
                print(f"Training {name}...", flush=True)
                pipeline.train(home, task_named(name), pipeline.Request())


def _fill(home: Home, task: Task[Any, Any]) -> None:
    today, filled = home.settings.now().date(), home.settings.folder() / f"{task.name}.filled"
    if filled.exists() and (filled.read_text() == str(today) or not task.demo_is_simulated):
        return
    for kind, rows in task.demo(today).items():
        if span := home.observations.span(kind):
            rows = rows.filter(rows[SHAPES[kind].when].dt.date() >= span[1])
        import_frame(home, KINDS[kind], rows, simulated=task.demo_is_simulated)
    filled.write_text(str(today))


def requests_to_paste(home: Home, port: int) -> Iterator[str]:
    for task in all_tasks():
        for endpoint in task.endpoints:
            body = orjson.dumps(endpoint.example(home.settings.now().date())).decode()
            source = "simulated data" if task.demo_is_simulated else "real data"
            yield f"# {endpoint.summary} ({source})\ncurl http://127.0.0.1:{port}{endpoint.path} --json '{body}'\n"
