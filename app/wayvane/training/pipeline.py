"""Training a task from the store, and keeping the live version's track record."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from importlib import metadata
from typing import Any

import polars as pl

from wayvane.errors import Conflict, Invalid
from wayvane.home import Home
from wayvane.registry.artifacts import Damaged, Manifest, Source
from wayvane.registry.registry import new_version
from wayvane.store.tables import SHAPES
from wayvane.tasks import all_tasks, task_named
from wayvane.tasks.task import Task
from wayvane.training import gate
from wayvane_models.training import Options, Table, TrainingError

LIBRARIES = ("wayvane", "numpy", "polars", "xgboost-cpu", "xgboost", "torch", "scikit-learn", "onnxruntime", "holidays")
AnyTask = Task[Any, Any]


def chosen_tasks(home: Home, name: str) -> list[AnyTask]:
    """The named task, or for `all` those that have data."""
    tasks = all_tasks() if name == "all" else [task_named(name)]
    if with_data := [task for task in tasks if home.observations.span(task.kinds[0])]:
        return with_data
    kinds = " or ".join(task.kinds[0] for task in tasks)
    raise Conflict(f"There is nothing to train on. Import {kinds} first, with `wayvane import` or POST /data.")


def train(home: Home, task: AnyTask, options: Options) -> Manifest:
    """Backtest, fit and publish. The live version's extra methods and settings carry over, unless others are given."""
    live = home.registry.live(task.name)
    if live:
        before = home.registry.manifest(task.name, live)
        options = replace(
            options, methods=options.methods or before.methods, settings=before.settings | dict(options.settings)
        )
    options = _checked(task, options)
    frames = frames_of(home, task)
    history = task.history(frames)
    with _explained():
        trained = task.train(history, options)

    record = None
    if live:
        options.progress("Comparing with the live version", 0)
        with suppress(Damaged):
            model, before = home.registry.load(task.name, live, task.load)
            record = task.score(model, history, before.trained_through)
        options.progress("Comparing with the live version", 1)
    verdict = gate.judge(trained.errors, record)
    manifest = Manifest(
        task=task.name,
        version=new_version(),
        created_at=datetime.now(UTC),
        method=trained.method,
        trained_through=trained.through,
        simulated=home.observations.simulated(task.kinds),
        data={kind: _source(kind, frame) for kind, frame in frames.items()},
        seed=options.seed,
        methods=list(options.methods),
        tune=options.tune,
        settings=dict(options.settings),
        libraries=dict(_libraries()),
        error_vs_baseline=gate.error_vs_baseline(trained.errors),
        passed_gate=verdict.passed,
        gate=verdict.reason,
        report=trained.report,
        notes=trained.notes,
    )
    return home.registry.publish(trained.model, manifest)


def backtest(home: Home, task: AnyTask, options: Options) -> list[Table]:
    options = _checked(task, options)
    with _explained():
        return task.backtest(task.history(frames_of(home, task)), options)


def _checked(task: AnyTask, options: Options) -> Options:
    _known(options.methods, [*task.methods, "all", "default"], f"{task.name} method")
    _known(list(options.settings), task.settings, f"{task.name} setting")
    asked = task.methods if "all" in options.methods else options.methods
    return replace(options, methods=[method for method in task.methods if method in asked])


def _known(names: Sequence[str], known: Sequence[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise Invalid(f"There is no {what} called {name!r}. There are: {', '.join(known) or 'none'}.")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except TrainingError as error:
        raise Invalid(str(error)) from error


def frames_of(home: Home, task: AnyTask, first: date | None = None) -> dict[str, pl.DataFrame]:
    """In key order, so that the model does not depend on the order of imports."""
    return {kind: home.observations.read(kind, first).sort(SHAPES[kind].key) for kind in task.kinds}


def _source(kind: str, frame: pl.DataFrame) -> Source:
    digest = hashlib.sha256()
    for part in frame.iter_slices(200_000):
        digest.update(part.write_csv().encode())
    when = frame[SHAPES[kind].when]
    first, last = (when[end].isoformat() if len(when) else None for end in (0, -1))
    return Source(rows=len(frame), first=first, last=last, fingerprint=digest.hexdigest())


def _libraries() -> Iterator[tuple[str, str]]:
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            yield name, metadata.version(name)
