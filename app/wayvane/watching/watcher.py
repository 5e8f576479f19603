"""Checks the watches whose route has news, and all of them when the day turns or the model changes."""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any

import orjson
from filelock import FileLock

from wayvane.errors import Invalid
from wayvane.serving.live import Live
from wayvane.serving.service import Service
from wayvane.store.watches import NewAlert
from wayvane.tasks.fares.models import UNTRAINED
from wayvane.watching.schemas import NewWatch, Watch, WatchRequest
from wayvane_models import advice, fares
from wayvane_models.errors import InputError, NotInHistory

ROUTES_AT_ONCE, WRITTEN_AT_ONCE = 200, 2000
ADVISED_AT_ONCE, WHILE_BUSY = 64, 8
RESTS = 2
"""While requests or a feed are coming in, a few watches are checked at a time, with a rest so many times as long."""
TOLD = ("price", "currency", "quoted_on", "offer", "reason", "reason_code")
Advice = dict[str, Any] | InputError


class Watcher:
    def __init__(self, service: Service, is_busy: Callable[[], bool] = lambda: False) -> None:
        self.service, self.home, self.is_busy = service, service.home, is_busy
        self.checked: dict[str, object] = {}
        """For each route, what its last check rested on."""
        self.state: object = None
        """What the last check as a whole rested on."""
        self.routes: list[tuple[str, float]] = []
        self.newest: object = None
        """The newest watch when the routes were read."""
        self.swept_on = date.min
        self.turn = FileLock(self.home.settings.folder() / "watcher.lock", blocking=False, thread_local=False)
        """Of a machine's servers, the first keeps it for life. Those of other machines repeat its work harmlessly."""

    def register(self, request: WatchRequest) -> NewWatch:
        today = self.home.settings.now().date()
        if not today <= (request.buy_by or request.departure_date) <= request.departure_date:
            raise Invalid(f"Today ({today}), buy_by and departure_date must be in that order.")
        if request.method:
            raise Invalid("A watch follows the advice that is served, and takes no method.")
        (found,) = _advise(self.service.serving("fares"), [request], today)
        if isinstance(found, NotInHistory):
            found = {"action": None, "price": None, "warnings": [f"Nothing can be said yet. {found}"]}
        elif isinstance(found, InputError):
            raise Invalid(str(found))
        request.currency = request.currency or found.get("currency")  # or `max_price` could come to mean another
        route = orjson.dumps([request.origin, request.destination]).decode()
        stored = request.model_dump_json(exclude_defaults=True)
        row = self.home.watches.add(route, stored, request.expiry(), has_waited=found["action"] == "wait")
        return NewWatch(**dict(Watch.of_row(row)), **{name: found[name] for name in ("action", "price", "warnings")})

    def check(self) -> None:
        if not self._has_turn() or not (live := self.service.live.get("fares")):
            return
        today, version = self.home.settings.now().date(), live.manifest and live.manifest.version
        if today != self.swept_on:
            self.home.watches.forget(today)
            self.swept_on, self.newest, self.checked = today, None, {}
        if (newest := self.home.watches.newest()) != self.newest:
            self.routes, self.newest = list(self.home.watches.routes().items()), newest
        if (state := (today, version, newest, live.window.changed_at)) == self.state:
            return
        due: dict[str, object] = {}
        for some in self._in_turns(self.routes, 1000, 100):
            for route, watched_at in some:
                now = today, version, watched_at, fares.quotes_between(live.window.history, *orjson.loads(route))
                if now != self.checked.get(route):
                    due[route] = now
        for routes in _pieces(list(due), ROUTES_AT_ONCE):
            for rows in _pieces(self.home.watches.open_on(routes), WRITTEN_AT_ONCE):
                self._check(self.service.live.get("fares", live), rows, today)
        self.checked |= due
        self.state = state

    def _in_turns(self, items: Sequence[Any], usual: int, while_busy: int) -> Iterator[Sequence[Any]]:
        start = 0
        while start < len(items):
            began, is_busy = time.thread_time(), self.is_busy()
            yield items[start : (start := start + (while_busy if is_busy else usual))]
            time.sleep(RESTS * (time.thread_time() - began) * is_busy)

    def _has_turn(self) -> bool:
        try:
            return self.turn.is_locked or bool(self.turn.acquire())
        except TimeoutError:
            return False

    def _check(self, live: Live, rows: Sequence[Any], today: date) -> None:
        raised = self.home.watches.raised([row.id for row in rows])
        alerts, waiting, closed = [], [], []
        for some in self._in_turns(rows, ADVISED_AT_ONCE, WHILE_BUSY):
            requests = [WatchRequest.model_validate_json(row.request) for row in some]
            for row, request, found in zip(some, requests, _advise(live, requests, today), strict=True):
                known = found if isinstance(found, dict) and not found["implausible"] else {}
                for kind in _alerts(request, found, known, row.has_waited, today):
                    if (row.id, kind) not in raised:
                        alerts.append(NewAlert(row.id, kind, _details(request, known)))
                waiting += [row.id] * (known.get("action") == "wait" and not row.has_waited)
                closed += [row.id] * (today > request.deadline)
        if alerts or waiting or closed:
            self.home.watches.record(alerts, waiting, closed, post=bool(self.home.settings.webhook_url))


def _advise(live: Live, requests: Sequence[WatchRequest], today: date) -> list[Advice]:
    queries = [request.query(today) for request in requests]
    return advice.predict((live.model or UNTRAINED).advice, live.window.history, queries)


def _alerts(
    request: WatchRequest, found: Advice, known: dict[str, Any], has_waited: bool, today: date
) -> Iterator[str]:
    """`known` is the advice, if it rests on a plausible price."""
    if today <= request.deadline:
        if known and known["price"] <= (request.max_price or 0):
            yield "price"
        if known and has_waited and known["action"] == "buy" and today < request.deadline:
            yield "buy"
        if isinstance(found, NotInHistory) and found.details.get("gone"):
            yield "gone"
    if today >= request.deadline:
        yield "deadline"


def _details(request: WatchRequest, known: dict[str, Any]) -> str:
    trip = {"reference": request.reference, "departure_date": request.departure_date}
    return orjson.dumps(trip | {name: known.get(name) for name in TOLD}).decode()


def _pieces(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))
