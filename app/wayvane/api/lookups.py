"""What a form needs to know before it asks: a key's roles, a route's offers, and the counts in a pasted table."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel

from wayvane import isolated
from wayvane.api import spool
from wayvane.api.access import ROLES, Access, Role
from wayvane.api.data import FILES
from wayvane.api.executors import Executors
from wayvane.api.routing import router_for
from wayvane.ingest.options import ReadOptions
from wayvane.scratch import scratch_folder
from wayvane.serving.service import Service
from wayvane.tasks.fares.schemas import Offer
from wayvane.tasks.flow.schemas import MAX_POINTS, Observation
from wayvane.tasks.schemas import Name
from wayvane_models import fares


class Rights(BaseModel):
    roles: list[Role]
    key_is_known: bool


class StoredOffer(Offer):
    cabin: str
    currency: str
    nights: int | None


def routes(service: Service, access: Access, executors: Executors) -> list[APIRouter]:
    anyone, read = router_for(None, "lookups"), router_for("read", "lookups")

    @anyone.get("/access")
    async def show_access(request: Request) -> Rights:
        """What this request, with its key or none, may do."""
        roles = [role for role in ROLES if not access.refusal(request.scope, role)]
        return Rights(roles=roles, key_is_known=bool(access.roles_of_key(dict(request.headers.raw))))

    @read.get("/fares/offers")
    def list_offers(origin: Name, destination: Name) -> list[StoredOffer]:
        """The flights, sellers, cabins, currencies and stays that a route's recent quotes have."""
        history, today = service.serving("fares").window.history, service.home.settings.now().date()
        return [StoredOffer(**offer) for offer in fares.offers(history, origin, destination, today)]

    @read.post("/flow/series", openapi_extra={"requestBody": {"required": True, "content": FILES}})
    async def read_series(options: Annotated[ReadOptions, Query()], request: Request) -> list[Observation]:
        """Read a file of one hub's counts as an import would, for a forecast's `history`. Nothing is stored."""
        with executors.batches.place(large=True), scratch_folder() as scratch:
            await spool.receive_file(upload := scratch / "upload", request)
            counts = await executors.uploads.run(
                lambda: executors.sandbox.call(isolated.read_series, service.home.settings, upload, options, MAX_POINTS)
            )
        return [Observation(**count) for count in counts.iter_rows(named=True)]

    return [anyone, read]
