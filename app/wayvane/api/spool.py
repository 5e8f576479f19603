"""Large bodies and answers wait on disk, so that many at once, or slow clients, cost no memory."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

BLOCK = 1 << 20
IN_MEMORY = 4 << 20

Span = tuple[int, int]
"""A start and a length, in bytes."""


def spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(IN_MEMORY)


async def receive_into(file: IO[bytes], request: Request) -> int:
    """Returns the body's size, and leaves the file at its start."""
    size = 0
    async for block in request.stream():
        size += file.write(block)
    file.seek(0)
    return size


async def receive_file(path: Path, request: Request) -> int:
    """For a body that another process will read. Returns its size."""
    with path.open("wb") as file:
        return await receive_into(file, request)


def response_from(
    file: IO[bytes], media_type: str, spans: Iterable[Span] | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    """Sends the file, or its spans in the order given, and closes it."""
    spans = list(spans or [(0, file.seek(0, os.SEEK_END))])
    size = sum(length for _, length in spans)
    if size <= IN_MEMORY:
        return Response(b"".join(_blocks(file, spans)), headers=headers, media_type=media_type)
    return StreamingResponse(_blocks(file, spans), 200, {**(headers or {}), "Content-Length": str(size)}, media_type)


def _blocks(file: IO[bytes], spans: list[Span]) -> Iterator[bytes]:
    with file:
        block = bytearray()
        for start, length in spans:
            file.seek(start)
            for done in range(0, length, BLOCK):
                block += file.read(min(BLOCK, length - done))
                if len(block) >= BLOCK:
                    yield bytes(block)
                    block.clear()
        yield bytes(block)
