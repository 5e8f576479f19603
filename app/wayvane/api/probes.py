"""Health, readiness and metrics."""

from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from wayvane.api.access import Access
from wayvane.api.observability import metrics_text
from wayvane.api.routing import router_for
from wayvane.errors import Unavailable
from wayvane.serving.health import Health, health_of
from wayvane.serving.service import Service


class Ready(BaseModel):
    status: Literal["ready"] = "ready"


def routes(service: Service, access: Access) -> list[APIRouter]:
    router, read = router_for(None, "probes"), router_for("read", "probes")

    @router.get("/health", response_model_exclude_unset=True)
    async def health(request: Request) -> Health:
        """200 while the process serves, with each task's version and the freshness of its data."""
        report = health_of(service)
        return Health(status=report.status) if access.refusal(request.scope, "read") else report

    @router.get("/ready")
    async def ready(request: Request) -> Ready:
        """200 while the database answers and the live artifacts are loaded."""
        if reason := service.why_not_ready():
            raise Unavailable("Not ready." if access.refusal(request.scope, "read") else reason)
        return Ready()

    @read.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> PlainTextResponse:
        """Prometheus text, added up over the server's workers."""
        return PlainTextResponse(metrics_text(health_of(service)), media_type="text/plain; version=0.0.4")

    return [router, read]
