"""uvicorn's HTTP, with limits on slow and oversized requests, and with one write for each answer."""

import asyncio
from typing import Any, ClassVar, cast

import httptools
import orjson
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from wayvane.api.problems import MEDIA_TYPE
from wayvane.errors import HeadTooLarge, Problem, TooSlow

MAX_HEAD_BYTES = 64 << 10
PATIENCE_SECONDS, CHECK_SECONDS = 20, 2
MIN_PROGRESS_BYTES = 1 << 10
"""Within `PATIENCE_SECONDS`, a client sends a whole head or so much of a body, or reads some of its answer."""
MAX_UNFINISHED = 1024
"""Of connections that owe a request or part of one. Beyond it, the one that has been silent for longest is closed."""


class GuardedHttp(HttpToolsProtocol):
    unfinished: ClassVar[dict["GuardedHttp", None]] = {}
    """In the order in which they were last heard from."""
    progress: int

    def connection_made(self, transport: Any) -> None:
        self.joining = _Joining(transport)
        super().connection_made(cast(asyncio.Transport, self.joining))
        self.idle_until: float | None = self.loop.time() + PATIENCE_SECONDS
        self.owes_request, self.unparsed, self.unsent = False, 0, 0
        self._note_progress()
        self.checking = self.loop.call_later(CHECK_SECONDS, self._check)
        self._note_unfinished()

    def connection_lost(self, exc: Exception | None) -> None:
        self.checking.cancel()
        self.unfinished.pop(self, None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self.idle_until = None
        if not self.owes_request:
            self.owes_request = True
            self._note_progress()
        self.unparsed += len(data)
        try:
            self._feed(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            return None if self.transport.is_closing() else self.send_400_response("Invalid HTTP request received.")
        self.unfinished.pop(self, None)
        if self.unparsed > MAX_HEAD_BYTES:
            self._refuse_head()
        elif self.owes_request:
            self._note_unfinished()
        return None

    def on_headers_complete(self) -> None:
        size = self.unparsed > MAX_HEAD_BYTES and len(self.url) + sum(len(n) + len(v) + 4 for n, v in self.headers)
        if size > MAX_HEAD_BYTES:
            self._refuse_head()
            raise httptools.HttpParserError
        self.owes_request, self.unparsed, self.idle_until = True, 0, None
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self.unparsed, self.progress = 0, self.progress + len(body)
        if self.progress >= MIN_PROGRESS_BYTES:
            self._note_progress()
        super().on_body(body)

    def on_message_complete(self) -> None:
        self.owes_request, self.unparsed = False, 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        """uvicorn would set a timer after every answer. Here `_check` closes a connection that stays idle."""
        self.flow.resume_reading()
        if not self.pipeline:
            self.idle_until = self.loop.time() + self.timeout_keep_alive
        elif not self.transport.is_closing():
            self._start_asgi_task(*self.pipeline.pop())

    def _should_upgrade(self) -> bool:
        """Makes uvicorn leave the request to `_feed`."""
        return True

    def _feed(self, data: bytes) -> None:
        """An offer to change protocols, which Java's client makes by default, is declined.

        The parser takes all that follows such a head for the other protocol. So it gets the head again, without it.
        """
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as offer:
                if self.scope["method"] == "CONNECT":
                    raise
                line = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
                headers = (b"%b: %b" % header for header in self.headers if header[0] != b"upgrade")
                data = b"\r\n".join([line, *headers, b"", data[offer.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def _note_unfinished(self) -> None:
        self.unfinished[self] = None
        if len(self.unfinished) > MAX_UNFINISHED:
            next(iter(self.unfinished))._refuse(TooSlow("Too many requests are unfinished, and this was the slowest."))

    def _note_progress(self) -> None:
        self.progress, self.deadline_of_client = 0, self.loop.time() + PATIENCE_SECONDS

    def _check(self) -> None:
        self.checking = self.loop.call_later(CHECK_SECONDS, self._check)
        before, self.unsent = self.unsent, self.transport.get_write_buffer_size()
        is_waited_for = self.unsent or (self.owes_request and not self.flow.read_paused)
        if self.idle_until and self.loop.time() > self.idle_until and not self.unsent:
            self.transport.close()
        elif self.unsent != before or not is_waited_for:
            self._note_progress()
        elif self.loop.time() > self.deadline_of_client:
            if self.unsent:
                self.transport.abort()
            else:
                self._refuse(TooSlow(f"Less than 1 KB of the request came in {PATIENCE_SECONDS} s."))

    def _refuse_head(self) -> None:
        self._refuse(HeadTooLarge(f"A request's line and headers may have {MAX_HEAD_BYTES >> 10} KB."))

    def _refuse(self, problem: Problem) -> None:
        self.unfinished.pop(self, None)
        answered = self.cycle and self.cycle.response_started and self.cycle.more_body
        if self.cycle:
            self.cycle.disconnected = True
        if not (answered or self.transport.is_closing()):
            body = orjson.dumps(problem.document())
            head = f"content-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\nconnection: close\r\n\r\n"
            self.transport.write(STATUS_LINE[problem.status] + head.encode() + body)
        self.transport.close()


class _Joining:
    """A transport that holds a head back until the next write, or at most until the event loop turns.

    uvicorn would send the head and the body apart, at twice the cost.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self.transport, self.is_closing, self.head = transport, transport.is_closing, b""
        self.soon = asyncio.get_running_loop().call_soon

    def __getattr__(self, name: str) -> Any:
        return getattr(self.transport, name)

    def write(self, data: bytes) -> None:
        if not self.head and data.startswith(b"HTTP/"):
            self.head = data
            self.soon(self.flush)
        else:
            self.send(data)

    def send(self, data: bytes) -> None:
        data, self.head = self.head + data, b""
        self.transport.write(data)

    def flush(self) -> None:
        if self.head and not self.is_closing():
            self.transport.write(self.head)
        self.head = b""

    def close(self) -> None:
        self.flush()
        self.transport.close()
