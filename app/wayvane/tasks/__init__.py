"""The tasks. Each is a subpackage with a `TASK` that ties a part of `wayvane_models` to requests and answers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wayvane.errors import Invalid

if TYPE_CHECKING:
    from wayvane.tasks.task import Task

NAMES: tuple[str, ...] = (
    "fares",
    "delay",
    "flow",
    "cards",
)


def task_named(name: str) -> "Task[Any, Any]":
    if name not in NAMES:
        raise Invalid(f"There is no task called {name!r}. The tasks are: {', '.join(NAMES)}.")
    return import_module(f"{__name__}.{name}").TASK


def all_tasks() -> "list[Task[Any, Any]]":
    return [task_named(name) for name in NAMES]
