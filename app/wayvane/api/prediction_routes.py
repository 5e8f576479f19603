"""The paths of every task's endpoints: how requests reach them, and what the OpenAPI document says of them."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from datetime import date
from typing import Annotated, Any, NamedTuple

from fastapi import Body, Depends, FastAPI, Query, Request, Response
from pydantic import BaseModel, Field, create_model
from starlette.types import ASGIApp, Receive, Scope, Send

from wayvane.api import problems
from wayvane.api.access import BEARER, Access
from wayvane.api.batches import MAX_ITEMS, Batches, FileOptions
from wayvane.api.data import ANY_FILE, FILES
from wayvane.api.executors import Executors
from wayvane.serving.service import Service

LARGE_BODY_MB = 128


class FailedItem(BaseModel):
    error: problems.ProblemDocument


class Route(NamedTuple):
    method: str
    path: str
    handler: Callable[[Request], Awaitable[Response]]
    large_body: bool
    takes: Any
    documented: dict[str, Any]
    """As FastAPI's `add_api_route` takes it."""


class FastPath:
    """Hands predictions straight to their handlers. FastAPI's routing and parsing would cost more than most answers."""

    def __init__(self, app: ASGIApp, routes: list[Route]) -> None:
        self.app = app
        self.routes = {(route.method, route.path): route for route in routes}
        self.routes |= {("HEAD", route.path): route for route in routes if route.method == "GET"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self.routes.get(
            (scope.get("method", ""), scope.get("path", "").removeprefix(scope.get("root_path", "")))
        )
        if route is None:
            return await self.app(scope, receive, send)
        scope["route"] = route
        request = Request(scope, receive)
        try:
            response = await route.handler(request)
        except problems.EXPECTED as error:
            response = await problems.handle(request, error)
        return await response(scope, receive, send)


def install(app: FastAPI, service: Service, access: Access, executors: Executors) -> list[Route]:
    routes, today, app.state.shortcuts = [], service.home.settings.now().date(), {}
    for task in service.tasks:
        for endpoint in task.endpoints:
            app.state.shortcuts[endpoint.path] = predictions = Batches(service, access, task.name, endpoint, executors)
            for route in _routes_of(predictions, today):
                _document(app, route, task.name)
                routes.append(route)
    app.add_middleware(FastPath, routes=routes)
    return routes


def _routes_of(predictions: Batches, today: date) -> Iterator[Route]:
    endpoint = predictions.endpoint
    path, question, answer, example = endpoint.path, endpoint.question, endpoint.answer, endpoint.example(today)
    one = {"summary": endpoint.summary, "response_model": answer, "description": "`Accept: text/csv` gives a table."}
    yield Route("POST", path, predictions.post, not endpoint.quick, Annotated[question, _shown(example)], one)
    if endpoint.get:
        yield Route("GET", path, predictions.get, False, Annotated[question, Query()], one)

    items = list[question], Field(description=f"At most {MAX_ITEMS:,}.")  # type: ignore[valid-type]
    questions = create_model(f"{question.__name__}Batch", items=items)
    answers = create_model(f"{answer.__name__}Batch", items=(list[answer | FailedItem], ...))  # type: ignore[valid-type]
    many = {"summary": f"{endpoint.summary}: many at once", "response_model": answers}
    yield Route(
        "POST", f"{path}/batch", predictions.batch, True, Annotated[questions, _shown({"items": [example]})], many
    )
    if endpoint.file:
        table = {
            "summary": f"{endpoint.summary}: a file of requests, returned with the answers' columns",
            "response_class": Response,
            "responses": {200: {"content": ANY_FILE}},
            "openapi_extra": {"requestBody": {"required": True, "content": FILES}},
        }
        yield Route("POST", f"{path}/file", predictions.file, True, Annotated[FileOptions, Query()], table)


def _shown(example: Any) -> Any:
    return Body(openapi_examples={"demo": {"summary": "Works against the demo", "value": example}})


def _document(app: FastAPI, route: Route, tag: str) -> None:
    def signature_only() -> None:
        raise NotImplementedError  # `FastPath` answers first

    parameter = inspect.Parameter("question", inspect.Parameter.KEYWORD_ONLY, annotation=route.takes)
    signature_only.__signature__ = inspect.Signature([parameter])  # type: ignore[attr-defined]
    name = route.path.strip("/").replace("/", "_") + "_get" * (route.method == "GET")
    shared: dict[str, Any] = {"methods": [route.method], "name": name, "tags": [tag], "dependencies": [Depends(BEARER)]}
    app.add_api_route(route.path, signature_only, **shared, **route.documented)
