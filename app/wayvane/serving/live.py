"""One task as it is served at one moment: its rows and its model. A swap replaces the whole, so none is torn."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from wayvane.errors import Problem
from wayvane.logs import log
from wayvane.registry.artifacts import Manifest
from wayvane.serving.cache import AnswerCache
from wayvane.serving.window import DayRange, Window
from wayvane.tasks.replies import in_groups
from wayvane.tasks.schemas import Question
from wayvane.tasks.task import REFUSALS, Context, Endpoint, Reply, as_problem
from wayvane_models.processes import release_memory

PART_BYTES = 4 << 20


class Part(NamedTuple):
    """Questions that are answered together."""

    places: list[int]
    days: DayRange | None
    size: int
    """Of their answers, roughly, in bytes."""


@dataclass(frozen=True)
class Live:
    window: Window
    model: Any = None
    manifest: Manifest | None = None
    answers: AnswerCache = field(default_factory=AnswerCache)

    def with_window(self, window: Window) -> "Live":
        """Answers stay cached while only other tasks' rows change."""
        if window is self.window:
            return self
        is_same = window.changed_at == self.window.changed_at
        return Live(window, self.model, self.manifest, self.answers if is_same else AnswerCache())

    def warm_up(self) -> None:
        """Loads the compiled code, so that no request has to."""
        try:
            if self.model is not None or self.window.span:
                self.window.task.warm_up(self.model, self.window.history)
        except Exception:  # one task's fault must not stop the others
            log.exception("warming up failed", task=self.window.task.name)
        release_memory()

    def in_memory(self, question: Question, now: datetime) -> bool:
        return self.window.range_for(question.day(now)) is None

    def answer_size(self, endpoint: Endpoint[Any, Any], question: Question) -> int:
        return endpoint.size(question, self.window.history)

    def parts(self, endpoint: Endpoint[Any, Any], asked: Sequence[Question | Problem], now: datetime) -> list[Part]:
        """Many questions, cut so that each part takes little time and memory, and each range of days is loaded once."""
        groups: dict[DayRange | None, list[tuple[int, int]]] = defaultdict(list)
        history, range_for = self.window.history, self.window.range_for
        for place, each in enumerate(asked):
            if isinstance(each, Problem):
                groups[None].append((place, len(each.detail)))
            else:
                groups[range_for(each.day(now))].append((place, endpoint.size(each, history)))
        parts = []
        for days, members in groups.items():
            places, total = list[int](), 0
            for place, size in members:
                if places and (total + size > PART_BYTES or not endpoint.quick):
                    parts.append(Part(places, days, total))
                    places, total = [], 0
                places.append(place)
                total += size
            parts.append(Part(places, days, total))
        return parts

    def context(self, history: Any, now: datetime) -> Context[Any, Any]:
        task, manifest = self.window.task.name, self.manifest
        if manifest is None:
            return Context(task, history, None, now, simulated=self.window.simulated)
        simulated = self.window.simulated or manifest.simulated
        return Context(task, history, self.model, now, manifest.version, _written(manifest.trained_through), simulated)

    def answer(self, endpoint: Endpoint[Any, Any], asked: Sequence[Question | Problem], now: datetime) -> list[Reply]:
        """A request that was refused already keeps its place."""

        def within(days: DayRange | None, group: list[Question]) -> list[Reply]:
            rows = days and endpoint.reads and endpoint.reads(group, now.date())
            history = self.window.history_of(rows) if rows else self.window.history_for(days)
            return _respond(endpoint, group, self.context(history, now))

        questions = [each for each in asked if not isinstance(each, Problem)]
        days = [each.day(now) for each in questions]
        ranges = {day: self.window.range_for(day) for day in set(days)}
        replies = iter(in_groups(questions, [ranges[day] for day in days], within))
        return [each if isinstance(each, Problem) else next(replies) for each in asked]


@lru_cache(64)
def _written(moment: datetime) -> str:
    return moment.isoformat().removesuffix("T00:00:00")


def _respond(endpoint: Endpoint[Any, Any], questions: Sequence[Question], context: Context[Any, Any]) -> list[Reply]:
    try:
        return endpoint.respond(questions, context)
    except REFUSALS as error:
        return [as_problem(error)] * len(questions)
    except Exception:
        if len(questions) > 1:  # one question must not fail those that were batched with it
            return [_respond(endpoint, [question], context)[0] for question in questions]
        log.exception("answer failed", path=endpoint.path)
        return [Problem("Wayvane could not work out this answer. The cause is in its log.")]
