"""uvicorn's HTTP, with one write for each answer. It would send the head and the body apart, at twice the cost."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class OneWrite(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        joining: Any = _Joining(transport)
        super().connection_made(joining)


class _Joining:
    """A transport that holds a head back until the next write, or at most until the event loop turns."""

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
            data, self.head = self.head + data, b""
            self.transport.write(data)

    def flush(self) -> None:
        if self.head and not self.is_closing():
            self.transport.write(self.head)
        self.head = b""

    def close(self) -> None:
        self.flush()
        self.transport.close()
