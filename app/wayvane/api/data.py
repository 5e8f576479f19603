"""Importing, listing, exporting and deleting observations."""

import os
import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from wayvane.api.access import needs
from wayvane.api.slow import Lane
from wayvane.home import Home
from wayvane.ingest import catalogue, writing
from wayvane.ingest.importing import Imported, import_files
from wayvane.ingest.kinds import KINDS
from wayvane.ingest.options import ImportOptions
from wayvane.serving.service import Service
from wayvane.settings import Settings
from wayvane.tasks.schemas import Day
from wayvane_models.compute import run_apart

SMALL_UPLOAD_BYTES = 256 << 10
KindName = Literal["fares", "flights", "weather", "flow", "cards", "card-totals"]
FILE: dict[str, Any] = {"schema": {"type": "string", "format": "binary"}}
FILES = dict.fromkeys([*writing.MEDIA_TYPES.values(), "application/octet-stream"], FILE)
ANY_FILE: dict[str, Any] = {media_type: {} for media_type in writing.MEDIA_TYPES.values()}


class Deleted(BaseModel):
    deleted: int


def routes(service: Service) -> APIRouter:
    router, home, uploads = APIRouter(prefix="/data", tags=["data"]), service.home, Lane(threads=2, places=32)
    stored = catalogue.Catalogue(home)

    @router.get("", dependencies=needs("read"))
    def list_data(kind: KindName | None = None) -> list[catalogue.Holding]:
        """The stored routes, airports, hubs and cities, with their ranges of dates."""
        return [stored.holding(KINDS[name]) for name in ([kind] if kind else KINDS)]

    @router.post(
        "/{kind}",
        dependencies=needs("feed"),
        openapi_extra={"requestBody": {"required": True, "content": FILES}},
    )
    async def import_data(kind: KindName, options: Annotated[ImportOptions, Query()], request: Request) -> Imported:
        """Store a file's rows: all of them, or none. The body is the file, and its bytes tell its format."""
        with uploads.place(), tempfile.NamedTemporaryFile(prefix="wayvane-") as upload:
            async for block in request.stream():
                upload.write(block)
            upload.flush()

            def store() -> Imported:
                if upload.tell() <= SMALL_UPLOAD_BYTES:
                    report = _import(home, kind, Path(upload.name), options)
                else:  # so that it takes neither the interpreter nor memory from the requests
                    report = run_apart(_import_quietly, home.settings, kind, Path(upload.name), options)
                service.refresh()
                return report

            return await uploads.run(store)

    @router.get("/{kind}", dependencies=needs("admin"), response_class=Response, responses={200: {"content": ANY_FILE}})
    def export_data(
        kind: KindName, first: Day | None = None, last: Day | None = None, format: writing.Format = "csv"
    ) -> Response:
        """The stored rows of the days from `first` to `last`."""
        content = writing.encode(catalogue.exported(home, KINDS[kind], first, last), format)
        attachment = {"Content-Disposition": f'attachment; filename="{kind}.{format}"'}
        return Response(content, headers=attachment, media_type=writing.MEDIA_TYPES[format])

    @router.delete("/{kind}", dependencies=needs("admin"))
    def delete_data(kind: KindName, first: Day, last: Day) -> Deleted:
        """Delete the rows of the days from `first` to `last`. A fare's day is its `query_date`."""
        deleted = home.observations.delete(kind, first, last)
        service.refresh()
        return Deleted(deleted=deleted)

    return router


def _import(home: Home, kind: str, path: Path, options: ImportOptions) -> Imported:
    return import_files(home, KINDS[kind], [("the upload", path)], options, limit_mb=home.settings.max_upload_mb)


def _import_quietly(settings: Settings, kind: str, path: Path, options: ImportOptions) -> Imported:
    os.nice(19)
    with Home(settings) as home:
        return _import(home, kind, path, options)
