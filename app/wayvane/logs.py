"""Logs as JSON lines on standard output."""

import logging
import sys
from typing import Any

import orjson
import structlog

log = structlog.get_logger()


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
