"""Answers the questions that are waiting anyway as one batch. No timer runs, so a lone question never waits."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from wayvane.tasks.schemas import Question
from wayvane.tasks.task import Reply


class Batcher:
    def __init__(self, answer: Callable[[Sequence[Any]], list[Reply]]) -> None:
        self.answer = answer
        self.waiting: list[tuple[Question, asyncio.Future[Reply]]] = []

    def ask(self, question: Question) -> asyncio.Future[Reply]:
        loop = asyncio.get_running_loop()
        if not self.waiting:
            loop.call_soon(self._flush)
        future: asyncio.Future[Reply] = loop.create_future()
        self.waiting.append((question, future))
        return future

    def _flush(self) -> None:
        waiting, self.waiting = [pair for pair in self.waiting if not pair[1].cancelled()], []
        try:
            replies = self.answer([question for question, _ in waiting])
        except Exception as error:
            for _, future in waiting:
                future.set_exception(error)
        else:
            for (_, future), reply in zip(waiting, replies, strict=True):
                future.set_result(reply)
