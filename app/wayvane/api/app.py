"""The application, put together."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from threadpoolctl import threadpool_limits

from wayvane.api import dashboard, data, lookups, models, prediction_routes, probes, problems, watches
from wayvane.api.access import Access
from wayvane.api.executors import Executors
from wayvane.api.limits import BodyLimits
from wayvane.api.observability import Observability
from wayvane.home import Home
from wayvane.ingest.kinds import KINDS
from wayvane.logs import log_as_json
from wayvane.serving.service import Service
from wayvane.tasks import all_tasks
from wayvane.watching.running import watching
from wayvane.watching.watcher import Watcher
from wayvane_models.processes import end_with_parent


def create_app(home: Home) -> FastAPI:
    service, access = Service(home, all_tasks()), Access(home.settings)
    executors = Executors(lambda: service.monitor.unreachable)
    watcher = Watcher(service, executors.throttle.is_busy)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        with home, service.following(), watching(watcher), closing(executors.sandbox):
            yield {"shortcuts": app.state.shortcuts}

    app = FastAPIOffline(
        title="Wayvane",
        summary="Forecasts of fares, flight delays, hub passenger flow and transit-card use.",
        version=version("wayvane"),
        lifespan=lifespan,
        redoc_url=None,
        responses=problems.documented(),
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.access = access
    predictions = prediction_routes.install(app, service, access, executors)
    for router in (
        *data.routes(service, executors),
        *lookups.routes(service, access, executors),
        *models.routes(service, executors),
        *watches.routes(watcher),
        *probes.routes(service, access),
    ):
        app.include_router(router)
    dashboard.install(app)
    problems.install(app)
    uploads = {f"/data/{kind}": home.settings.max_upload_mb for kind in KINDS}
    large = {route.path: prediction_routes.LARGE_BODY_MB for route in predictions if route.large_body}
    app.add_middleware(BodyLimits, megabytes=uploads | large)
    if origins := home.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "Content-Type", "If-None-Match", "X-Request-ID"],
            expose_headers=[
                "Content-Disposition",
                "ETag",
                "Location",
                "Retry-After",
                "X-Ignored-Columns",
                "X-Request-ID",
            ],
        )
    app.add_middleware(Observability)
    return app


def server_app() -> FastAPI:
    """The application of a process that does nothing else."""
    end_with_parent()
    log_as_json()
    gc.disable()  # what is loaded stays
    app = create_app(Home())
    threadpool_limits(1, "blas")  # its idle threads spin, and would starve the imports
    gc.freeze()
    gc.set_threshold(50_000)  # rows and answers are many small objects without cycles
    gc.enable()
    sys.setswitchinterval(0.0002)  # a batch in a thread must let small requests through
    return app
