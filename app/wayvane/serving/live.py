"""One task as it is served at one moment: its rows and its model. A swap replaces the whole, so none is torn."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from wayvane.errors import Problem
from wayvane.logs import log
from wayvane.registry.artifacts import Manifest
from wayvane.serving.cache import AnswerCache
from wayvane.serving.window import Stretch, Window
from wayvane.tasks.schemas import Question
from wayvane.tasks.task import Context, Endpoint, Reply
from wayvane_models.compute import release_memory


@dataclass(frozen=True)
class Live:
    window: Window
    model: Any = None
    manifest: Manifest | None = None
    answers: AnswerCache = field(default_factory=AnswerCache, init=False)

    def rehearse(self) -> None:
        """Waits until the history is arranged and the compiled code is loaded, so that no request has to."""
        history = self.window.history_for(None)
        if self.model is not None:
            self.window.task.rehearse(self.model, history)
        release_memory()

    def in_memory(self, question: Question, now: datetime) -> bool:
        return self.window.stretch_for(*question.days(now)) is None

    def context(self, history: Any, now: datetime) -> Context[Any, Any]:
        task, manifest = self.window.task.name, self.manifest
        if manifest is None:
            return Context(task, history, None, now, simulated=self.window.simulated)
        through = manifest.trained_through.isoformat().removesuffix("T00:00:00")
        simulated = self.window.simulated or manifest.simulated
        return Context(task, history, self.model, now, manifest.version, through, simulated)

    def answer(self, endpoint: Endpoint[Any, Any], questions: Sequence[Question], now: datetime) -> list[Reply]:
        places: dict[Stretch | None, list[int]] = defaultdict(list)
        for place, question in enumerate(questions):
            places[self.window.stretch_for(*question.days(now))].append(place)
        replies: dict[int, Reply] = {}
        for stretch, group in places.items():
            asked, context = [questions[place] for place in group], self.context(self.window.history_for(stretch), now)
            replies.update(zip(group, _respond(endpoint, asked, context), strict=True))
        return [replies[place] for place in range(len(questions))]


def _respond(endpoint: Endpoint[Any, Any], questions: Sequence[Question], context: Context[Any, Any]) -> list[Reply]:
    try:
        return endpoint.respond(questions, context)
    except Problem as problem:
        return [problem] * len(questions)
    except Exception:
        if len(questions) > 1:  # one question must not fail those that were batched with it
            return [_respond(endpoint, [question], context)[0] for question in questions]
        log.exception("answer failed", path=endpoint.path)
        return [Problem("Wayvane could not work out this answer. The cause is in its log.")]
