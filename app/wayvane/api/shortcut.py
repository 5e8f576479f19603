"""The short way for a plain POST of a quick prediction: from the parser to the batcher, with no task or middleware.

ASGI's layers would cost as much as the answer. Whatever is unusual about a request sends it the long way, untouched.
"""

import time
from functools import partial
from typing import Any, cast

from starlette.types import Scope
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, RequestResponseCycle

from wayvane.api import observability
from wayvane.api.bodies import JSON
from wayvane.api.predictions import Predictions
from wayvane.api.problems import response_for
from wayvane.api.protocol import GuardedHttp
from wayvane.errors import Problem

MAX_BODY = 16 << 10
JSON_TYPE, CLOSE = (b"content-type", JSON.encode()), (b"connection", b"close")


class ShortcutHttp(GuardedHttp):
    """The application's state has `shortcuts`: the `Predictions` of each path."""

    held: Predictions | None = None
    """Of the request whose body is being read."""

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        """uvicorn calls this when a request's turn has come."""
        if (predictions := self.app_state["shortcuts"].get(cycle.scope["path"])) and self._is_plain(cycle):
            self.held = predictions
        else:
            super()._start_asgi_task(cycle, app)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        if predictions := self.held:
            self.held, deliver = None, partial(self._deliver, self.cycle, time.perf_counter())
            try:
                predictions.at_once(cast(Scope, self.scope), bytes(self.cycle.body), deliver)
            except Exception:  # the long way meets it again, and words it
                deliver(None)

    def _is_plain(self, cycle: RequestResponseCycle) -> bool:
        """A browser's request is not, since CORS has a say in it."""
        headers = dict(cycle.scope["headers"])
        return (
            cycle.more_body
            and cycle.scope["method"] == "POST"
            and int(headers.get(b"content-length", MAX_BODY)) < MAX_BODY
            and not (cycle.scope["query_string"] or cycle.waiting_for_100_continue or b"origin" in headers)
            and not self.flow.write_paused
        )

    def _deliver(self, cycle: RequestResponseCycle, began: float, answer: bytes | Exception | None) -> None:
        if type(answer) is bytes:
            status, fields = 200, [(b"content-length", b"%d" % len(answer)), JSON_TYPE]
        elif isinstance(answer, Problem):
            refusal = response_for(answer)
            status, fields, answer = refusal.status_code, refusal.raw_headers, bytes(refusal.body)
        else:
            return super()._start_asgi_task(cycle, self.app)
        request_id, path = observability.request_id_of(cycle.scope["headers"]), cycle.scope["path"]
        if not (cycle.disconnected or self.transport.is_closing()):
            fields += [*cycle.default_headers, (b"x-request-id", request_id), *([] if cycle.keep_alive else [CLOSE])]
            self.joining.send(b"%b%b\r\n\r\n%b" % (STATUS_LINE[status], b"\r\n".join(map(b": ".join, fields)), answer))
            cycle.response_started = cycle.response_complete = True
            if not cycle.keep_alive:
                self.transport.close()
            self.on_response_complete()
        return observability.record(request_id, "POST", path, path, status, began)
