"""Logs as JSON lines on standard output."""

import asyncio
import logging
import sys
import time
from contextlib import suppress
from typing import Any

import orjson
import structlog

# By default, a traceback would show every variable, keys and addresses among them.
structlog.configure(
    processors=[
        structlog.processors.add_log_level,
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback),
    ]
)
log = structlog.get_logger()
_requests: list[bytes] = []


def log_as_json() -> None:
    stamped: list[Any] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*stamped, structlog.processors.JSONRenderer(orjson.dumps)],
        logger_factory=structlog.BytesLoggerFactory(),
        cache_logger_on_first_use=True,
    )
    rendered: list[Any] = [
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        structlog.processors.JSONRenderer(),
    ]
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(foreign_pre_chain=stamped, processors=rendered))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("uvicorn").setLevel(logging.INFO)


def log_request(fields: dict[str, Any]) -> None:
    """A line as `log.info` writes it, at a third of the cost. Those of one turn of the event loop go out together."""
    if not _requests:
        asyncio.get_running_loop().call_soon(_write_requests)
    fields["event"], fields["level"], fields["timestamp"] = "request", "info", time.time()
    _requests.append(orjson.dumps(fields))


def _write_requests() -> None:
    lines = b"\n".join([*_requests, b""])
    _requests.clear()
    with suppress(OSError):  # a full disk must not stop answers
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()
