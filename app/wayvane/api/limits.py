"""Limits on the number of requests in progress, and on the size of their bodies."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wayvane.api.problems import response_for
from wayvane.errors import Problem, TooLarge, Unavailable
from wayvane.logs import log

MAX_IN_PROGRESS = 512
USUAL_MB = 1
PROBES = ("/health", "/ready", "/metrics")


class BodyLimits:
    def __init__(self, app: ASGIApp, megabytes: Mapping[str, int]) -> None:
        self.app = app
        self.megabytes = megabytes
        self.in_progress = 0
        """A request does not count while it waits for its client, or slow clients would keep all others out."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        limit, received, started = self.megabytes.get(path, USUAL_MB), 0, False
        if int(dict(scope["headers"]).get(b"content-length", 0)) > limit << 20:
            return await response_for(TooLarge(_refusal(limit)))(scope, receive, send)
        if self.in_progress >= MAX_IN_PROGRESS and path not in PROBES:
            return await response_for(Unavailable("Wayvane is overloaded. Try again."))(scope, receive, send)

        async def counting() -> Message:
            nonlocal received
            self.in_progress -= not started
            counted = not started
            try:
                message = await receive()
            finally:
                self.in_progress += counted
            received += len(message.get("body", b""))
            if received > limit << 20:
                raise HTTPException(413, _refusal(limit))  # the one error that FastAPI's parser lets through
            return message

        async def answering(message: Message) -> None:
            nonlocal started
            self.in_progress -= not started
            started = True
            await send(message)

        self.in_progress += 1
        try:
            return await self.app(scope, counting, answering)
        except Exception:
            if started:
                raise
            log.exception("request failed", path=path[:200])
            return await response_for(Problem("Wayvane failed. The cause is in its log."))(scope, receive, answering)
        finally:
            self.in_progress -= not started


def _refusal(limit: int) -> str:
    return f"The body is over this endpoint's limit of {limit} MB. Split it."
