"""The one interface through which training, the registry, serving and the commands see every task."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

import polars as pl

from wayvane.errors import Invalid, NoModel, Problem, Unknown
from wayvane.tasks.schemas import Answer, Question
from wayvane_models.engine import Engine
from wayvane_models.errors import InputError, NotInHistory
from wayvane_models.training import M, Options, Table, Trained

H = TypeVar("H")
Reply = dict[str, Any] | Problem
"""An answer as plain data for orjson, in the shape of the endpoint's `Answer`; or why there is none."""
Parts = Mapping[str, Iterable[pl.DataFrame]]
"""The rows of each kind, in at least one frame, which may be empty."""
REFUSALS = Problem, InputError


class Rows(NamedTuple):
    """Those of a task's first kind, of some days and series."""

    first: date
    last: date
    named: Mapping[str, Collection[str]]


def as_problem(error: Problem | InputError, unknown: type[Problem] = Unknown) -> Problem:
    if isinstance(error, Problem):
        return error
    return (unknown if isinstance(error, NotInHistory) else Invalid)(str(error), **error.details)


@dataclass(frozen=True)
class Context(Generic[H, M]):
    """What an answer may draw on."""

    task: str
    history: H
    model: M | None
    now: datetime
    """In the service's time zone."""
    version: str | None = None
    trained_through: str | None = None
    simulated: bool = False

    def trained(self) -> M:
        if self.model is None:
            raise NoModel(f"No {self.task} model is live. Import data, then run `wayvane train {self.task}`.")
        return self.model

    def untrained(self) -> Self:
        """For a request that brings its own data."""
        return replace(self.without_model(), simulated=False)

    def without_model(self) -> Self:
        return replace(self, model=None, version=None, trained_through=None)

    def stamp(self, method: str) -> dict[str, Any]:
        """The `model` field of an answer."""
        return {
            "version": self.version,
            "method": method,
            "trained_through": self.trained_through,
            "simulated": self.simulated,
        }


@dataclass(frozen=True)
class Endpoint(Generic[H, M]):
    name: str
    """As in `wayvane predict NAME`."""
    path: str
    summary: str
    question: type[Question]
    answer: type[Answer]
    respond: Callable[[Sequence[Any], Context[H, M]], list[Reply]]
    """One reply for each question, in order. A `Problem` that it raises is the reply to them all."""
    rows: Callable[[dict[str, Any]], list[dict[str, Any]] | pl.DataFrame]
    """An answer as the rows of a table; as a frame, if they can be very many."""
    example: Callable[[date], dict[str, Any]]
    """A request that the demo answers on the given day."""
    size: Callable[[Any, H], int] = lambda question, history: 1000
    """About how many bytes the answer to a question will have, which also tells of the memory that it takes."""
    quick: bool = True
    """Whether one answer takes a millisecond or so, and may be worked out on the event loop."""
    file: bool = False
    """Whether a file of questions may be sent over HTTP, which suits answers of one row each."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """For a file of requests: other headers of a field, besides those of the observations' column of its name."""
    decisive: str = ""
    """The headers that would change an answer, and which no field takes."""
    get: bool = False
    """Whether the question is flat enough to be asked by GET too."""
    cached: bool = False
    """Whether an answer stands for the rest of the day, unless the data or the model changes."""
    reads: Callable[[Sequence[Any], date], Rows] | None = None
    """For questions about the past that look further than the task's `reach`: the rows that they need, given today."""
    totals: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    """From the table of a file's answers, the rows that close it."""
    respond_in_bulk: Callable[[pl.DataFrame, Context[H, M]], pl.DataFrame] | None = None
    """A quicker way through a file, for flat questions that centre on the day in their observations' day column.

    It takes a `row` number and a column of valid values for each field, and gives `row` and the answer's columns.
    The rows that it leaves out go to `respond`.
    """


@dataclass(frozen=True)
class Task(Generic[H, M]):
    name: str
    kinds: tuple[str, ...]
    """The kinds of observation that it reads. It can be trained once the first has rows."""
    methods: tuple[str, ...]
    history: Callable[[Parts], H]
    """Arranges the stored rows for quick look-up. A history never changes."""
    train: Callable[[H, Options], Trained[M]]
    backtest: Callable[[H, Options], list[Table]]
    """The full comparison that `wayvane backtest` prints."""
    load: Callable[[Path], M]
    score: Callable[[M, H, datetime], pl.DataFrame]
    """The model's `ERRORS` at the moments from the given one on, computed as in its backtest."""
    endpoints: tuple[Endpoint[H, M], ...]
    demo: Callable[[date], Mapping[str, pl.DataFrame]]
    """The demo's rows of each kind, up to the given day."""
    update: Callable[[H, Parts], H] | None = None
    """A history with more rows, which replace any of their keys, at a cost that depends on their number."""
    demo_is_simulated: bool = True
    reach: tuple[timedelta, timedelta] | None = None
    """How far before and after a question's `day` its answer reads stored rows. None: all of them."""
    archive: Callable[[Mapping[str, list[Path]], Engine], Any] | None = None
    """From Parquet files of each kind, what `train`, `backtest` and `score` take in place of a history in memory."""
    warm_up: Callable[[M | None, H], object] = lambda model, history: None
    """Makes a forecast that nobody needs, to load the compiled code."""
    score_advice: Callable[[M, H, datetime], pl.DataFrame] | None = None
    """As `score`, for a task that also advises. A traveller's error is what they paid above the lowest price."""
    track_advice: Callable[[M, H, datetime], Mapping[str, Any]] | None = None
    settings: tuple[str, ...] = ()
    """The names that `wayvane train --set` takes."""
