"""What every route does before its own work: check the key, then refuse what it would otherwise ignore."""

from collections.abc import Callable, Collection
from typing import Any, get_origin

import anyio
from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.datastructures import QueryParams

from wayvane.api.access import BEARER, Role
from wayvane.errors import Invalid
from wayvane.store.locks import caller_left


def router_for(role: Role | None, tag: str) -> APIRouter:
    """Of routes that need a role's key, or none."""

    class Route(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Any]:
            handler, parameters = super().get_route_handler(), _parameters(self)
            lists = [name for name, annotation in parameters.items() if get_origin(annotation) is list]
            takes_body = bool(self.body_field or "requestBody" in (self.openapi_extra or {}))

            async def checked(request: Request) -> Response:
                if role:  # FastAPI would read the body before it ran a dependency
                    request.app.state.access.require(request.scope, role)
                check_query(request.query_params, parameters, lists)
                if self.methods != {"GET"} and not takes_body and (await request.body()).strip() not in (b"", b"{}"):
                    raise Invalid(f"This call takes no body. {_listed(parameters)}")
                caller = caller_left.set(lambda: anyio.from_thread.run(request.is_disconnected))
                try:
                    return await handler(request)
                finally:
                    caller_left.reset(caller)

            return checked

    return APIRouter(tags=[tag], route_class=Route, dependencies=[Depends(BEARER)] if role else [])


def check_query(given: QueryParams, known: Collection[str], lists: Collection[str] = ()) -> None:
    for name in given:
        if name not in known:
            fault = {"field": name[:200], "cause": "there is no such query parameter"}
            raise Invalid(f"There is no query parameter {name[:200]!r}. {_listed(known)}", errors=[fault])
        if name not in lists and len(set(given.getlist(name))) > 1:
            raise Invalid(f"{name} is given twice.", errors=[{"field": name, "cause": "it is given twice"}])


def _parameters(route: APIRoute) -> dict[str, Any]:
    """The type of each query parameter. They may be the fields of one model."""
    found = {field.alias: field.field_info.annotation for field in route.dependant.query_params}
    for model in found.values():
        if isinstance(model, type) and issubclass(model, BaseModel):
            return {name: field.annotation for name, field in model.model_fields.items()}
    return found


def _listed(known: Collection[str]) -> str:
    return f"Its query parameters are: {', '.join(known)}." if known else "It takes no query parameters."
