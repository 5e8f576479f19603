"""Limits on the size of request bodies. FastAPI's own refusal is plain text, and does not name the limit."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wayvane.api.problems import response_for
from wayvane.errors import TooLarge

USUAL_MB = 1


class BodyLimits:
    def __init__(self, app: ASGIApp, megabytes: Mapping[str, int]) -> None:
        self.app = app
        self.megabytes = megabytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        limit = self.megabytes.get(scope["path"].removeprefix(scope.get("root_path", "")), USUAL_MB)
        declared, received = dict(scope["headers"]).get(b"content-length"), 0
        if declared:
            app = response_for(TooLarge(_refusal(limit))) if int(declared) > limit << 20 else self.app
            return await app(scope, receive, send)

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit << 20:
                raise HTTPException(413, _refusal(limit))  # the one error that FastAPI's parser lets through
            return message

        return await self.app(scope, counting, send)


def _refusal(limit: int) -> str:
    return f"The body is over this endpoint's limit of {limit} MB. Split it."
