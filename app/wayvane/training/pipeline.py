"""Training a task: the backtest, the gate, and publishing the version."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, NamedTuple

from wayvane.errors import Conflict, Invalid
from wayvane.home import Home
from wayvane.registry.artifacts import Damaged, Manifest
from wayvane.registry.registry import new_version
from wayvane.tasks import all_tasks, task_named
from wayvane.tasks.task import Task
from wayvane.training import gate
from wayvane.training.material import Setup, material_for
from wayvane_models.training import Options, Table, TrainingError

LIBRARIES = (
    "wayvane",
    "numpy",
    "numba",
    "polars",
    "xgboost-cpu",
    "xgboost",
    "torch",
    "scikit-learn",
    "onnxruntime",
    "holidays",
)
AnyTask = Task[Any, Any]


class Report(NamedTuple):
    tables: list[Table]
    simulated: bool


def chosen_tasks(home: Home, name: str) -> list[AnyTask]:
    """The named task, or for `all` those that have data."""
    tasks = all_tasks() if name == "all" else [task_named(name)]
    if with_data := [task for task in tasks if home.observations.span(task.kinds[0])]:
        return with_data
    kinds = " or ".join(task.kinds[0] for task in tasks)
    raise Conflict(f"There is nothing to train on. Import {kinds} first, with `wayvane import` or POST /data.")


def train(home: Home, task: AnyTask, options: Options, setup: Setup | None = None) -> Manifest:
    """Backtest, fit and publish. The live version's extra methods and settings carry over, unless others are given."""
    live = home.registry.live(task.name)
    if live:
        before = home.registry.manifest(task.name, live)
        options = replace(
            options, methods=options.methods or before.methods, settings=before.settings | dict(options.settings)
        )
    options = _checked(task, options)
    setup, record = setup or Setup(), None
    with _explained(), material_for(home, task, setup, options.progress) as material:
        trained = task.train(material.history, options)
        if live:
            options.progress("Comparing with the live version", 0)
            with suppress(Damaged):
                model, before = home.registry.load(task.name, live, task.load)
                record = task.score(model, material.history, before.trained_through)
            options.progress("Comparing with the live version", 1)
    verdict = gate.judge(trained.errors, record)
    manifest = Manifest(
        task=task.name,
        version=new_version(),
        created_at=datetime.now(UTC),
        method=trained.method,
        trained_through=trained.through,
        simulated=material.simulated,
        data=material.sources,
        engine=setup.engine.name,
        seed=options.seed,
        methods=list(options.methods),
        tune=options.tune,
        settings=dict(options.settings),
        libraries=dict(_libraries()),
        error_vs_baseline=gate.error_vs_baseline(trained.errors),
        passed_gate=verdict.passed,
        gate=verdict.reason,
        report=trained.report,
        notes=material.notes + trained.notes,
    )
    return home.registry.publish(trained.model, manifest)


def backtest(home: Home, task: AnyTask, options: Options, setup: Setup | None = None) -> Report:
    options = _checked(task, options)
    with _explained(), material_for(home, task, setup or Setup(), options.progress) as material:
        return Report(task.backtest(material.history, options), material.simulated)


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


def _libraries() -> Iterator[tuple[str, str]]:
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            yield name, metadata.version(name)
