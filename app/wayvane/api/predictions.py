"""Answering one endpoint's requests: POST, GET, a batch or a file."""

import asyncio
import hashlib
import tempfile
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import orjson
import polars as pl
from fastapi import Request, Response
from pydantic import Field, ValidationError
from starlette.requests import ClientDisconnect

from wayvane.api.access import Access
from wayvane.api.slow import Courtesy, Lane
from wayvane.errors import Invalid, Problem, TooLarge, invalid_fields
from wayvane.ingest.options import ReadOptions
from wayvane.ingest.writing import MEDIA_TYPES, Format, encode
from wayvane.serving.batching import Batcher
from wayvane.serving.cache import Key
from wayvane.serving.live import Live
from wayvane.serving.service import Service
from wayvane.serving.tables import Limits, answer_files, answer_rows
from wayvane.tasks.schemas import Question
from wayvane.tasks.task import Endpoint, Reply

MOST_ITEMS = 10_000
MOST_ANSWER_BYTES = 512 << 20
ITEMS_AT_ONCE = 2500
JSON = "application/json"
FILE_LIMITS = Limits(megabytes=128, rows=50_000)

M = TypeVar("M")

dumps = partial(orjson.dumps, option=orjson.OPT_SERIALIZE_NUMPY)


class FileOptions(ReadOptions):
    format: Format = Field("csv", description="Of the answer.")


class Lanes(NamedTuple):
    singles: Lane
    batches: Lane
    courtesy: Courtesy


class Predictions:
    def __init__(self, service: Service, access: Access, task: str, endpoint: Endpoint[Any, Any], lanes: Lanes) -> None:
        self.service, self.access, self.task, self.endpoint = service, access, task, endpoint
        self.singles, self.batches, self.courtesy = lanes
        self.now = self.service.home.settings.now
        self.batcher = Batcher(lambda questions: self.live.answer(endpoint, questions, self.now()))

    @property
    def live(self) -> Live:
        return self.service.live[self.task]

    async def post(self, request: Request) -> Response:
        self.access.require_for_prediction(request.scope, self.endpoint.path)
        body = await request.body()
        return await self._one(request, body, lambda: self.endpoint.question.model_validate_json(body))

    async def get(self, request: Request) -> Response:
        self.access.require_for_prediction(request.scope, self.endpoint.path)
        asked = request.scope["query_string"]
        response = await self._one(request, asked, lambda: self.endpoint.question.model_validate(_query(request)))
        # A cache may keep the answer but has to ask again, since an import can outdate it at any time.
        tag = f'"{hashlib.blake2b(response.body, digest_size=12).hexdigest()}"'
        if tag in request.headers.get("if-none-match", ""):
            response = Response(status_code=304)
        response.headers.update({"ETag": tag, "Cache-Control": "no-cache", "Vary": "Accept"})
        return response

    async def batch(self, request: Request) -> Response:
        self.access.require_for_prediction(request.scope, f"{self.endpoint.path}/batch")
        with self.batches.place():
            items = await self.batches.run(partial(_items_of, await request.body()))
            live, now, parts = self.live, self.now(), list[bytes]()
            # A part at a time, so that batches take turns, and one that nobody waits for any more ends.
            step = ITEMS_AT_ONCE if self.endpoint.quick else 10
            for start in range(0, len(items), step):
                if await request.is_disconnected():
                    raise ClientDisconnect
                parts.append(await self.batches.run(partial(self._some, live, items[start : start + step], now)))
                if sum(map(len, parts)) > MOST_ANSWER_BYTES:
                    raise TooLarge(f"The answers come to more than {MOST_ANSWER_BYTES >> 20} MB. Send fewer items.")
            return Response(b'{"items":[%b]}' % b",".join(parts), media_type=JSON)

    async def file(self, request: Request) -> Response:
        self.access.require_for_prediction(request.scope, f"{self.endpoint.path}/file")
        options = _validated(lambda: FileOptions.model_validate(_query(request, lists=("column", "set"))))
        with self.batches.place():
            body = await request.body()
            return Response(
                await self.batches.run(lambda: self._table(body, options)), media_type=MEDIA_TYPES[options.format]
            )

    def _table(self, body: bytes, options: FileOptions) -> bytes:
        with tempfile.NamedTemporaryFile(prefix="wayvane-") as upload:
            Path(upload.name).write_bytes(body)
            named = [("the upload", Path(upload.name))]
            return encode(
                answer_files(self.live, self.endpoint, named, options, self.now(), FILE_LIMITS), options.format
            )

    async def _one(self, request: Request, asked: bytes, parse: Callable[[], Question]) -> Response:
        live, now = self.live, self.now()
        as_csv = b"text/csv" in dict(request.scope["headers"]).get(b"accept", b"")
        self.courtesy.note_small_request()
        key = asked, f"{request.method} {self.endpoint.path} {as_csv}", now.date()
        if (answer := live.answers.get(key)) is None:
            question = _validated(parse)
            if self.endpoint.quick and not as_csv and live.in_memory(question, now):
                answer = self._encoded(await self.batcher.ask(question), as_csv)
            else:
                answer = await self._slowly(live, question, key, now, as_csv)
            if self.endpoint.cached:
                live.answers.put(key, answer)
        return Response(answer, media_type="text/csv" if as_csv else JSON)

    async def _slowly(self, live: Live, question: Question, key: Key, now: datetime, as_csv: bool) -> bytes:
        """In a thread. Those who ask the same meanwhile get the same answer."""

        async def work() -> bytes:
            try:
                with self.singles.place():
                    return await self.singles.run(
                        lambda: self._encoded(live.answer(self.endpoint, [question], now)[0], as_csv)
                    )
            finally:
                del live.answers.coming[key]

        if key not in live.answers.coming:
            live.answers.coming[key] = asyncio.create_task(work())
        return await asyncio.shield(live.answers.coming[key])

    def _encoded(self, reply: Reply, as_csv: bool) -> bytes:
        if isinstance(reply, Problem):
            raise reply
        if as_csv:
            return encode(pl.DataFrame(answer_rows(self.endpoint, reply), infer_schema_length=None), "csv")
        return dumps(reply)

    def _some(self, live: Live, items: list[Any], now: datetime) -> bytes:
        parts = []
        for part in self.courtesy.parts(items):
            replies = live.answer(self.endpoint, list(map(self.endpoint.question.or_problem, part)), now)
            parts.append(dumps([{"error": r.document()} if isinstance(r, Problem) else r for r in replies])[1:-1])
        return b",".join(parts)


def _validated(parse: Callable[[], M]) -> M:
    try:
        return parse()
    except ValidationError as error:
        raise invalid_fields(error.errors()) from None


def _query(request: Request, lists: Sequence[str] = ()) -> dict[str, Any]:
    given = {name: request.query_params.getlist(name) for name in request.query_params}
    return {name: values if len(values) > 1 or name in lists else values[0] for name, values in given.items()}


def _items_of(body: bytes) -> list[Any]:
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise Invalid(f"The body is not JSON: {error}.") from None
    if not (isinstance(document, dict) and isinstance(document.get("items"), list)):
        raise Invalid('A batch is an object with a list of requests: {"items": [...]}.')
    if len(document["items"]) > MOST_ITEMS:
        raise TooLarge(f"A batch takes {MOST_ITEMS:,} items, not {len(document['items']):,}. Split it.")
    return document["items"]
