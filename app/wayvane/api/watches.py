"""Watches, and polling for their alerts."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel

from wayvane.api.routing import router_for
from wayvane.watching.schemas import Alert, NewWatch, Watch, WatchRequest
from wayvane.watching.watcher import Watcher

Id = Annotated[int, Path(ge=1, lt=2**31)]
After = Annotated[int, Query(ge=0, lt=2**31, description="The last id that you have seen.")]
Limit = Annotated[int, Query(ge=1, le=10_000)]


class Watches(BaseModel):
    items: list[Watch]


class Alerts(BaseModel):
    items: list[Alert]


def routes(watcher: Watcher) -> list[APIRouter]:
    router, stored = router_for("watch", "watches"), watcher.home.watches

    @router.post("/watches", status_code=201)
    def add_watch(request: WatchRequest, response: Response) -> NewWatch:
        """Watch a trip until its deadline. Each type of alert is raised once."""
        watch = watcher.register(request)
        response.headers["Location"] = f"/watches/{watch.id}"
        return watch

    @router.get("/watches")
    def list_watches(after: After = 0, limit: Limit = 1000) -> Watches:
        """Oldest first."""
        return Watches(items=list(map(Watch.of_row, stored.after(after, limit))))

    @router.get("/watches/{id}")
    def show_watch(id: Id) -> Watch:
        return Watch.of_row(stored.get(id))

    @router.delete("/watches/{id}", status_code=204)
    def end_watch(id: Id) -> None:
        """The alerts that it has raised stay."""
        stored.end(id)

    @router.get("/alerts")
    def list_alerts(after: After = 0, limit: Limit = 1000) -> Alerts:
        """Oldest first. An alert never appears behind one with a higher id."""
        return Alerts(items=list(map(Alert.of_row, stored.alerts_after(after, limit))))

    return [router]
