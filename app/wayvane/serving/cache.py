"""Encoded answers, up to a number of bytes. Those that were asked for longest ago go first."""

from asyncio import Task
from collections import OrderedDict
from datetime import date

MAX_BYTES = 48 << 20
BYTES_AROUND_AN_ENTRY = 300

Key = tuple[bytes, str, date]
"""The request as it was sent, how it was asked, and the day."""


class AnswerCache:
    def __init__(self) -> None:
        self.answers = OrderedDict[Key, bytes]()
        self.coming: dict[Key, Task[bytes]] = {}
        """The slow answers that are being worked out."""
        self.size = 0

    def get(self, key: Key) -> bytes | None:
        if answer := self.answers.get(key):
            self.answers.move_to_end(key)
        return answer

    def put(self, key: Key, answer: bytes) -> None:
        if key not in self.answers and _size(key, answer) < MAX_BYTES // 4:
            self.answers[key] = bytes(memoryview(answer))  # orjson's own buffer is larger than its content
            self.size += _size(key, answer)
            while self.size > MAX_BYTES:
                self.size -= _size(*self.answers.popitem(last=False))


def _size(key: Key, answer: bytes) -> int:
    return BYTES_AROUND_AN_ENTRY + len(key[0]) + len(answer)
