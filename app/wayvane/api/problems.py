"""Every error as a problem document, in answers and in the OpenAPI document."""

from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from wayvane import errors
from wayvane.errors import Problem

MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}, 503: {"Retry-After": "1"}}
PROBLEMS = [errors.Unauthorized, errors.Forbidden, errors.Unknown, errors.Conflict, errors.TooLarge, errors.Invalid]
PROBLEMS += [errors.NotAcceptable, errors.TooFast, errors.Unavailable]
EXPECTED = (Problem, RequestValidationError, ClientDisconnect, HTTPException, OSError)


class ProblemDocument(BaseModel):
    """RFC 9457."""

    model_config = ConfigDict(extra="allow")

    type: str = Field(examples=["urn:wayvane:no-model"])
    title: str
    status: int
    detail: str = Field(description="The cause, and what to do.")


def documented() -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
    titles = {400: "The body cannot be parsed"} | {problem.status: problem.title for problem in PROBLEMS}
    return {status: {"description": title, "content": content} for status, title in titles.items()}


def response_for(problem: Problem) -> Response:
    return Response(orjson.dumps(problem.document()), problem.status, HEADERS.get(problem.status), MEDIA_TYPE)


async def handle(request: Request, error: Exception) -> Response:
    _let_go(error)
    match error:
        case Problem():
            return response_for(error)
        case RequestValidationError():
            return response_for(errors.invalid_fields(error.errors()))
        case ClientDisconnect():
            return response_for(errors.Invalid("The client closed the connection."))
        case HTTPException(status_code=413):
            return response_for(errors.TooLarge(error.detail))
        case HTTPException():
            headers = {"Allow": _allowed(request)} if error.status_code == 405 else error.headers
            if error.status_code == 405 and request.method == "OPTIONS":
                return Response(status_code=204, headers=headers)
            detail = f"{error.detail}: {request.method} {request.url.path[:200]}. /docs lists the endpoints."
            document = {"type": "about:blank", "title": error.detail, "status": error.status_code, "detail": detail}
            return Response(orjson.dumps(document), error.status_code, headers, MEDIA_TYPE)
        case OSError():
            return response_for(errors.Unavailable(f"Storage failed, and nothing was changed: {error.strerror}."))
    return response_for(Problem("Wayvane failed. The cause is in its log."))


def _let_go(error: BaseException | None) -> None:
    """Tracebacks hold a refused request's arrays in cycles, which would wait for the garbage collector."""
    while error:
        error.__traceback__, error = None, error.__context__


def _allowed(request: Request) -> str:
    """Starlette would name the methods of the path's first route alone."""
    routes, methods = request.app.routes, ("GET", "HEAD", "POST", "DELETE")
    scopes = {method: {**request.scope, "method": method.replace("HEAD", "GET"), "fastapi": {}} for method in methods}
    taken = (name for name, scope in scopes.items() if any(each.matches(scope)[0] is Match.FULL for each in routes))
    return ", ".join([*taken, "OPTIONS"])


def install(app: FastAPI) -> None:
    for kind in EXPECTED:
        app.add_exception_handler(kind, handle)
