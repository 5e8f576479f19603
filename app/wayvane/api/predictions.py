"""The prediction endpoints of every task: POST, its batch form and, for flat questions, GET."""

import hashlib
import inspect
from collections.abc import Callable, Coroutine
from datetime import date
from functools import partial
from typing import Annotated, Any

import orjson
import polars as pl
from fastapi import Body, Depends, FastAPI, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field, ValidationError, create_model

from wayvane.api.access import BEARER
from wayvane.api.problems import ProblemDocument
from wayvane.api.slow import Lane
from wayvane.errors import Invalid, Problem, TooLarge, invalid_fields
from wayvane.ingest.writing import encode
from wayvane.serving.batching import Batcher
from wayvane.serving.live import Live
from wayvane.serving.service import Service
from wayvane.serving.tables import answer_rows
from wayvane.tasks.schemas import Question
from wayvane.tasks.task import Endpoint, Reply

MOST_ITEMS = 10_000
LARGE_BODY_MB = 128
MOST_ANSWER_BYTES = 512 << 20
ITEMS_AT_ONCE = 1000
JSON = "application/json"

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
dumps = partial(orjson.dumps, option=orjson.OPT_SERIALIZE_NUMPY)


class FailedItem(BaseModel):
    error: ProblemDocument


class DirectRoute(APIRoute):
    """Hands the request straight to its endpoint, whose signature only documents it.

    FastAPI's parsing and response models would cost several times as much as a prediction.
    """

    def get_route_handler(self) -> Handler:
        return self.endpoint


class Predictions:
    def __init__(self, app: FastAPI, task: str, endpoint: Endpoint[Any, Any], singles: Lane, batches: Lane) -> None:
        self.state, self.task, self.endpoint = app.state, task, endpoint
        self.singles, self.batches = singles, batches
        self.service: Service = app.state.service
        self.now = self.service.home.settings.now
        self.batcher = Batcher(lambda questions: self.live.answer(endpoint, questions, self.now()))

    @property
    def live(self) -> Live:
        return self.service.live[self.task]

    async def post(self, request: Request) -> Response:
        self.state.access.require_for_prediction(request.scope, self.endpoint.path)
        body = await request.body()
        return await self._one(request, body, lambda: self.endpoint.question.model_validate_json(body))

    async def get(self, request: Request) -> Response:
        self.state.access.require_for_prediction(request.scope, self.endpoint.path)

        def question() -> Question:
            given = {name: request.query_params.getlist(name) for name in request.query_params}
            return self.endpoint.question.model_validate({k: v[0] if len(v) == 1 else v for k, v in given.items()})

        response = await self._one(request, (request.scope["query_string"],), question)
        # A cache may keep the answer but has to ask again, since an import can outdate it at any time.
        tag = f'"{hashlib.blake2b(response.body, digest_size=12).hexdigest()}"'
        if tag in request.headers.get("if-none-match", ""):
            response = Response(status_code=304)
        response.headers.update({"ETag": tag, "Cache-Control": "no-cache", "Vary": "Accept"})
        return response

    async def batch(self, request: Request) -> Response:
        self.state.access.require_for_prediction(request.scope, f"{self.endpoint.path}/batch")
        with self.batches.place():
            body = await request.body()
            return Response(await self.batches.run(lambda: self._many(body)), media_type=JSON)

    async def _one(self, request: Request, asked: bytes | tuple[bytes], parse: Callable[[], Question]) -> Response:
        live, now, as_csv = self.live, self.now(), "text/csv" in request.headers.get("accept", "")
        key = (self.endpoint.name, now.date(), as_csv, asked)
        if (answer := live.answers.get(key)) is None:
            try:
                question = parse()
            except ValidationError as error:
                raise invalid_fields(error.errors()) from None
            if self.endpoint.quick and not as_csv and live.in_memory(question, now):
                answer = self._encoded(await self.batcher.ask(question), as_csv)
            else:
                with self.singles.place():
                    answer = await self.singles.run(
                        lambda: self._encoded(live.answer(self.endpoint, [question], now)[0], as_csv)
                    )
            if self.endpoint.cached:
                live.answers.put(key, len(asked if isinstance(asked, bytes) else asked[0]), answer)
        return Response(answer, media_type="text/csv" if as_csv else JSON)

    def _encoded(self, reply: Reply, as_csv: bool) -> bytes:
        if isinstance(reply, Problem):
            raise reply
        return (
            encode(pl.DataFrame(answer_rows(self.endpoint, reply), infer_schema_length=None), "csv")
            if as_csv
            else dumps(reply)
        )

    def _many(self, body: bytes) -> bytes:
        items, live, now = _items_of(body), self.live, self.now()
        parts: list[bytes] = []
        step = ITEMS_AT_ONCE if self.endpoint.quick else 10
        for start in range(0, len(items), step):
            asked = [self._question(item) for item in items[start : start + step]]
            answers = iter(live.answer(self.endpoint, [each for each in asked if isinstance(each, Question)], now))
            replies = (next(answers) if isinstance(each, Question) else each for each in asked)
            parts.append(dumps([{"error": r.document()} if isinstance(r, Problem) else r for r in replies])[1:-1])
            if sum(map(len, parts)) > MOST_ANSWER_BYTES:
                raise TooLarge(f"The answers come to more than {MOST_ANSWER_BYTES >> 20} MB. Send fewer items.")
        return b'{"items":[%b]}' % b",".join(parts)

    def _question(self, item: Any) -> Question | Problem:
        try:
            return self.endpoint.question.model_validate(item)
        except ValidationError as error:
            return invalid_fields(error.errors())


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


def install(app: FastAPI, today: date) -> None:
    singles, batches = Lane(threads=2, places=128), Lane(threads=1, places=16)
    for task in app.state.service.tasks:
        for endpoint in task.endpoints:
            _add_routes(app, Predictions(app, task.name, endpoint, singles, batches), endpoint.example(today))


def body_limits(service: Service) -> dict[str, int]:
    """The paths that take more than the usual megabytes: batches, and requests that carry a history or a matrix."""
    endpoints = [endpoint for task in service.tasks for endpoint in task.endpoints]
    paths = [f"{each.path}/batch" for each in endpoints] + [each.path for each in endpoints if not each.quick]
    return dict.fromkeys(paths, LARGE_BODY_MB)


def _add_routes(app: FastAPI, predictions: Predictions, example: dict[str, Any]) -> None:
    endpoint = predictions.endpoint
    question, answer = endpoint.question, endpoint.answer
    name = endpoint.path.strip("/").replace("/", "_")
    questions = create_model(f"{question.__name__}Batch", items=(list[question], Field(max_length=MOST_ITEMS)))  # type: ignore[valid-type]
    answers = create_model(f"{answer.__name__}Batch", items=(list[answer | FailedItem], ...))  # type: ignore[valid-type]

    def add(method: str, suffix: str, handler: Handler, takes: Any, gives: Any, **route: Any) -> None:
        async def documented(request: Request) -> Response:
            return await handler(request)

        parameter = inspect.Parameter("question", inspect.Parameter.KEYWORD_ONLY, annotation=takes)
        documented.__signature__ = inspect.Signature([parameter])  # type: ignore[attr-defined]
        defaults: dict[str, Any] = {
            "path": endpoint.path,
            "summary": endpoint.summary,
            "responses": {200: {"content": {"text/csv": {}}}},
        }
        app.router.add_api_route(
            endpoint=documented,
            methods=[method],
            name=name + suffix,
            response_model=gives,
            tags=[predictions.task],
            dependencies=[Depends(BEARER)],
            route_class_override=DirectRoute,
            **defaults | route,
        )

    def shown(value: Any) -> Any:
        return Body(openapi_examples={"demo": {"summary": "Works against the demo", "value": value}})

    add("POST", "", predictions.post, Annotated[question, shown(example)], answer)
    add(
        "POST",
        "_batch",
        predictions.batch,
        Annotated[questions, shown({"items": [example]})],
        answers,
        path=f"{endpoint.path}/batch",
        summary=f"{endpoint.summary}: many at once",
        responses={},
    )
    if endpoint.get:
        add("GET", "_get", predictions.get, Annotated[question, Query()], answer)
