"""The demo: a home of its own, filled and trained from nothing."""

import os
from collections.abc import Iterator
from typing import Any

import orjson
from filelock import FileLock
from platformdirs import user_cache_path

from wayvane.home import Home
from wayvane.ingest.importing import import_frame
from wayvane.ingest.kinds import KINDS
from wayvane.store.tables import SHAPES
from wayvane.tasks import all_tasks
from wayvane.tasks.task import Task
from wayvane.training import pipeline
from wayvane_models.training import Progress, prefixed


def enter_demo_home() -> Home:
    """Point this process, and those that it starts, away from any real home and database."""
    os.environ["WAYVANE_HOME"] = str(user_cache_path("wayvane") / "demo")
    for name in [name for name in os.environ if name.upper() == "WAYVANE_DATABASE_URL"]:
        del os.environ[name]
    return Home()


def prepare(home: Home, progress: Progress) -> None:
    """Bring the data up to today, and train the tasks that have no model."""
    with FileLock(home.settings.folder() / "demo.lock"):
        for task in all_tasks():
            _fill(home, task)
            if not home.registry.live(task.name):
                pipeline.train(home, task, pipeline.Request(progress=prefixed(task.name, progress)))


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
