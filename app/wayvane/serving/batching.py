"""Answers the questions that are waiting anyway as one batch. No timer runs, so a lone question never waits."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from wayvane.tasks.schemas import Question
from wayvane.tasks.task import Reply

PATIENCE = 2
"""Turns of the event loop: one to read a request, and one to parse it."""
FULL = 64


Deliver = Callable[[Reply | Exception], None]


class Batcher:
    def __init__(self, answer: Callable[[Sequence[Any]], list[Reply]]) -> None:
        self.answer = answer
        self.patience = 0
        """None is spent while questions come alone."""
        self.waiting: list[tuple[Question, Deliver]] = []

    def ask(self, question: Question, deliver: Deliver) -> None:
        if not self.waiting:
            asyncio.get_running_loop().call_soon(self._gather, 1, self.patience)
        self.waiting.append((question, deliver))

    def reply(self, question: Question) -> asyncio.Future[Reply | Exception]:
        future: asyncio.Future[Reply | Exception] = asyncio.get_running_loop().create_future()
        self.ask(question, lambda reply: None if future.cancelled() else future.set_result(reply))
        return future

    def _gather(self, seen: int, patience: int) -> None:
        """Lets the event loop turn until it brings no more, or clients split into small batches that take turns."""
        if len(self.waiting) > seen:
            seen, patience = len(self.waiting), PATIENCE
        if patience and seen < FULL:
            asyncio.get_running_loop().call_soon(self._gather, seen, patience - 1)
        else:
            self._flush()

    def _flush(self) -> None:
        waiting, self.waiting = self.waiting, []
        self.patience = PATIENCE if len(waiting) > 1 else 0
        try:
            replies: Sequence[Reply | Exception] = self.answer([question for question, _ in waiting])
        except Exception as error:
            replies = [error] * len(waiting)
        for (_, deliver), reply in zip(waiting, replies, strict=True):
            deliver(reply)
