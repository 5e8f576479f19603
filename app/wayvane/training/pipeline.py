"""Training a task: the backtest, the gate, and publishing the version."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, NamedTuple

from wayvane.errors import Conflict, Invalid, Unavailable
from wayvane.faults import FAULTS
from wayvane.home import Home
from wayvane.registry.artifacts import Manifest
from wayvane.registry.registry import new_version
from wayvane.tasks import all_tasks, task_named
from wayvane.tasks.task import Task
from wayvane.training import gate
from wayvane.training.data import Setup, TrainingSet, training_set
from wayvane_models.errors import TrainingError
from wayvane_models.training import Options, Progress, Table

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


@dataclass(frozen=True)
class Request:
    """A request to train. The options that it leaves out are those of the live version."""

    methods: Sequence[str] = ()
    seed: int | None = None
    tune: bool | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    progress: Progress = lambda step, share: None
    asked_at: float = field(default_factory=time.time)
    """A promotion or rollback after this time stands."""
    job: int | None = None

    def options(self, live: Manifest | None = None) -> Options:
        before = Options(live.methods, live.seed, live.tune, live.settings) if live else Options()
        return Options(
            self.methods or before.methods,
            before.seed if self.seed is None else self.seed,
            before.tune if self.tune is None else self.tune,
            {**before.settings, **self.settings},
            self.progress,
        )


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


def why_spared(home: Home, task: AnyTask) -> str | None:
    """Why a training of all tasks, such as the scheduled one, leaves this one as it is."""
    if (live := home.registry.live_manifest(task.name)) and live.from_files:
        return f"{task.name} is left as it is: its live version was trained with --data. Name the task to replace it."
    return None


def train(home: Home, task: AnyTask, request: Request, setup: Setup | None = None) -> Manifest:
    """Backtest, fit and publish."""
    options, setup = _checked(task, request.options(home.registry.live_manifest(task.name))), setup or Setup()
    with _explained(), training_set(home, task, setup, options.progress) as data:
        trained = task.train(data.history, options)
        incumbent, notes = _incumbent(home, task, data, options.progress)
    verdict = gate.judge(trained.errors, data.sources[task.kinds[0]].rows, incumbent, trained.advice_errors)
    manifest = Manifest(
        task=task.name,
        version=new_version(),
        created_at=datetime.now(UTC),
        method=trained.method,
        trained_through=trained.through,
        simulated=data.simulated,
        data=data.sources,
        from_files=bool(setup.files),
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
        notes=data.notes + trained.notes + notes,
    )
    return home.registry.publish(trained.model, manifest, request.asked_at, request.job)


def backtest(home: Home, task: AnyTask, request: Request, setup: Setup | None = None) -> Report:
    options = _checked(task, request.options())
    with _explained(), training_set(home, task, setup or Setup(), options.progress) as data:
        return Report(task.backtest(data.history, options), data.simulated)


def _incumbent(
    home: Home, task: AnyTask, data: TrainingSet, progress: Progress
) -> tuple[gate.Incumbent | None, list[str]]:
    """A live version that cannot be loaded or scored is no reason to keep its replacement out."""
    if (live := home.registry.live_manifest(task.name)) is None:
        return None, []
    progress("Comparing with the live version", 0)
    try:
        model, _ = home.registry.load(task.name, live.version, task.load)
        errors = task.score(model, data.history, live.trained_through)
        advice = task.score_advice(model, data.history, live.trained_through) if task.score_advice else None
    except Unavailable:
        raise
    except FAULTS as error:
        return None, [f"The live version could not be scored, so the two were not compared: {error}"]
    finally:
        progress("Comparing with the live version", 1)
    return gate.Incumbent(errors, live.error_vs_baseline, live.data[task.kinds[0]].rows, advice), []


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
