"""Importing, listing, exporting and deleting observations."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from wayvane import isolated
from wayvane.api import spool
from wayvane.api.executors import Executors
from wayvane.api.routing import router_for
from wayvane.api.uploads import SMALL_UPLOAD_BYTES, Uploads
from wayvane.ingest import catalogue, writing
from wayvane.ingest.kinds import KINDS
from wayvane.ingest.options import ImportOptions
from wayvane.ingest.report import Imported
from wayvane.ingest.selection import Export, Selection
from wayvane.scratch import scratch_folder
from wayvane.serving.service import Service
from wayvane.tasks.schemas import Name

KindName = Literal["fares", "flights", "weather", "weather-forecasts", "flow", "flow-inputs", "cards", "card-totals"]
FILE: dict[str, Any] = {"schema": {"type": "string", "format": "binary"}}
FILES = dict.fromkeys([*writing.MEDIA_TYPES.values(), "application/octet-stream"], FILE)
ANY_FILE: dict[str, Any] = {media_type: {} for media_type in writing.MEDIA_TYPES.values()}


class Download(Export):
    format: writing.Format = "csv"


class Deletion(Selection):
    dry_run: bool = Field(False, description="Count the rows, and delete nothing.")


class HubCalendars(BaseModel):
    model_config = ConfigDict(extra="forbid")

    hubs: list[Name] = Field([], max_length=10_000, description="Default: all.")
    calendars: list[Name] = Field(min_length=1, max_length=8, description="ISO 3166 codes, such as CN or AU-NSW.")


class Deleted(BaseModel):
    deleted: int = Field(description="In a dry run, the rows that would be.")
    dry_run: bool


def routes(service: Service, executors: Executors) -> list[APIRouter]:
    read, feed, admin = router_for("read", "data"), router_for("feed", "data"), router_for("admin", "data")
    home, uploads = service.home, Uploads(service, executors)

    @read.get("/data")
    def list_data(kind: KindName | None = None) -> list[catalogue.Inventory]:
        """The stored routes, airports, hubs and cities, with their ranges of dates."""
        return [catalogue.inventory(home, KINDS[name]) for name in ([kind] if kind else KINDS)]

    @feed.post("/data/{kind}", openapi_extra={"requestBody": {"required": True, "content": FILES}})
    async def import_data(kind: KindName, options: Annotated[ImportOptions, Query()], request: Request) -> Imported:
        """Store a file's rows: all of them, or none. The body is the file, and its bytes tell its format."""
        if int(request.headers.get("content-length", SMALL_UPLOAD_BYTES)) < SMALL_UPLOAD_BYTES:
            return await uploads.store_small(kind, await request.body(), options)
        with executors.bulk.place(), scratch_folder() as scratch:
            if await spool.receive_file(upload := scratch / "upload", request) >= SMALL_UPLOAD_BYTES:
                return await uploads.store_large(kind, upload, options)
            body = upload.read_bytes()  # it came in chunks, of no stated length
        return await uploads.store_small(kind, body, options)

    @admin.get("/data/{kind}", response_class=Response, responses={200: {"content": ANY_FILE}})
    async def export_data(kind: KindName, asked: Annotated[Download, Query()]) -> Response:
        """The stored rows of the days from `first` to `last`."""
        asked.names(kind)  # a wrong filter is refused without starting a process
        with executors.bulk.place(), scratch_folder() as scratch:
            out, chosen = scratch / f"{kind}.{asked.format}", Export(**asked.model_dump(exclude={"format"}))
            await executors.bulk.run(
                lambda: executors.bulk_sandbox.call(isolated.export, home.settings, kind, chosen, out)
            )
            attachment = {"Content-Disposition": f'attachment; filename="{out.name}"'}
            return spool.response_from(out.open("rb"), writing.MEDIA_TYPES[asked.format], headers=attachment)

    @admin.delete("/data/{kind}")
    def delete_data(kind: KindName, asked: Annotated[Deletion, Query()]) -> Deleted:
        """Delete the rows of the days from `first` to `last`. With a name, either day may be left out."""
        deleted = catalogue.delete(home, KINDS[kind], asked, dry_run=asked.dry_run)
        service.catch_up()
        return Deleted(deleted=deleted, dry_run=asked.dry_run)

    @feed.put("/hubs/calendars")
    def set_calendars(asked: HubCalendars) -> HubCalendars:
        """Set the calendars of stored hubs, without importing their counts again."""
        hubs = catalogue.set_calendars(home, asked.hubs, asked.calendars)
        service.catch_up()
        return HubCalendars(hubs=hubs, calendars=asked.calendars)

    return [read, feed, admin]
