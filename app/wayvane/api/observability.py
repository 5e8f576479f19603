"""What every request passes through: an id, metrics and a log line. Plain ASGI, for speed."""

import itertools
import os
import re
import secrets
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache

from prometheus_client import CollectorRegistry, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wayvane.logs import log_request
from wayvane.serving.health import Health

REQUEST_ID = re.compile(rb"[\w.-]{1,64}")

SECONDS = Histogram(
    "wayvane_request_seconds",
    "The time that requests took.",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 10, 60),
    registry=None,
)
_timer = lru_cache(None)(SECONDS.labels)
_ids = map(f"{secrets.token_hex(4)}-%x".encode().__mod__, itertools.count())


def request_id_of(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    given = dict(headers).get(b"x-request-id")
    return given if given and REQUEST_ID.fullmatch(given) else next(_ids)


def record(request_id: bytes, method: str, path: str, route: str, status: int, began: float) -> None:
    seconds = time.perf_counter() - began
    _timer(route, status).observe(seconds)
    ms = int(seconds * 100_000) / 100
    log_request({"request_id": request_id.decode(), "method": method, "path": path[:200], "status": status, "ms": ms})


class Observability:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, status, request_id = time.perf_counter(), 500, request_id_of(scope["headers"])

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            return await self.app(scope, receive, noting)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            record(request_id, scope["method"], scope["path"], route, status, began)


class _Gauges(Collector):
    def __init__(self, health: Health) -> None:
        self.health, self.tasks = health, health.tasks or {}

    def collect(self) -> Iterator[Metric]:
        live = GaugeMetricFamily(
            "wayvane_model_info", "The version being served.", labels=["task", "version", "method"]
        )
        gauges = {
            name: GaugeMetricFamily(f"wayvane_{name}", meaning, labels=["task"])
            for name, meaning in {
                "data_age_days": "The days since the newest observation.",
                "feed_stopped": "1 if new observations are overdue.",
                "artifact_refused": "1 if the version that should be live could not be loaded.",
                "error_vs_baseline": "The live model's error on newer data, relative to its baseline's.",
                "worse_than_baseline": "1 if the live model has become worse than its baseline.",
                "advice_waited": "The travellers who were told to wait since training, and whose deadline has passed.",
                "advice_saving": "What they saved, as a share of their first prices.",
                "advice_stated_saving": "What they were told to expect.",
                "advice_paid_more": "The share of them who paid more.",
                "advice_stated_paid_more": "The chance of that, as they were told it.",
            }.items()
        }
        for name, task in self.tasks.items():
            if task.version and task.method:
                live.add_metric([name, task.version, task.method], 1)
            figures = dict(task) | dict(task.track_record or {}) | {"artifact_refused": bool(task.problem)}
            advice = task.track_record and task.track_record.advice
            figures |= {f"advice_{figure}": value for figure, value in advice or ()}
            for figure, gauge in gauges.items():
                if figures.get(figure) is not None:
                    gauge.add_metric([name], figures[figure])
        yield GaugeMetricFamily("wayvane_degraded", "1 if /health says so.", self.health.status != "ok")
        overdue = self.health.undelivered_alerts or 0
        yield GaugeMetricFamily(
            "wayvane_undelivered_alerts", "The alerts that the webhook has failed to take.", overdue
        )
        yield from (live, *gauges.values())


def metrics_text(health: Health) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Gauges(health))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(SECONDS)
    return generate_latest(registry)
