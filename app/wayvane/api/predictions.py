"""Answering one endpoint's single requests, by POST or GET."""

import asyncio
import hashlib
import io
from collections.abc import Callable
from datetime import datetime
from typing import IO, Any, TypeVar

from fastapi import Request, Response
from pydantic import ValidationError
from starlette.types import Scope

from wayvane.api import bodies, spool
from wayvane.api.access import Access
from wayvane.api.bodies import CSV, JSON
from wayvane.api.executors import Executors
from wayvane.api.routing import check_query
from wayvane.errors import invalid_model
from wayvane.ingest.writing import write
from wayvane.serving.batching import Batcher
from wayvane.serving.cache import Key
from wayvane.serving.live import Live
from wayvane.serving.service import Service
from wayvane.serving.tables import answer_table
from wayvane.tasks.schemas import Question, Worded
from wayvane.tasks.task import Endpoint, Reply
from wayvane_models.wording import Language

M = TypeVar("M")

SMALL_BODY = 256 << 10
QUICK_ANSWER = 32 << 10
"""In bytes. What is larger is not worked on in the event loop."""
CACHED_ANSWER = 12 << 20


class Predictions:
    def __init__(
        self, service: Service, access: Access, task: str, endpoint: Endpoint[Any, Any], executors: Executors
    ) -> None:
        self.service, self.access, self.task, self.endpoint, self.executors = service, access, task, endpoint, executors
        self.is_worded = issubclass(endpoint.question, Worded)
        self.now = self.service.home.settings.now
        self.batcher = Batcher(lambda questions: service.serving(task).answer(endpoint, questions, self.now()))

    async def post(self, request: Request) -> Response:
        self.access.require_for_prediction(request.scope, self.endpoint.path)
        if request.scope["query_string"]:
            check_query(request.query_params, ())
        if int(dict(request.scope["headers"]).get(b"content-length", SMALL_BODY)) >= SMALL_BODY:
            return await self._large(request)
        body = await request.body()
        return await self._small(request, body, lambda: self.endpoint.question.model_validate_json(body))

    async def get(self, request: Request) -> Response:
        self.access.require_for_prediction(request.scope, self.endpoint.path)
        asked = request.scope["query_string"]
        response = await self._small(request, asked, lambda: self.endpoint.question.model_validate(query_of(request)))
        # A cache may keep the answer but has to ask again, since an import can outdate it at any time.
        digest = hashlib.blake2b(response.body, digest_size=12, person=self.language_of(request.scope).encode())
        tag = f'"{digest.hexdigest()}"'
        if any(tag in known or known == "*" for known in request.headers.getlist("if-none-match")):
            response = Response(status_code=304)
        response.headers.update({"ETag": tag, "Cache-Control": "no-cache", "Vary": "Accept, Accept-Language"})
        return response

    def at_once(self, scope: Scope, asked: bytes, deliver: Callable[[bytes | Exception | None], None]) -> None:
        """A POST, for the shortcut. It delivers None, or raises, for a request that must take the long way."""
        if self.access.refusal(scope, "read") or _media_type(scope) is not JSON:
            return deliver(None)
        live, now, language = self.service.serving(self.task), self.now(), self.language_of(scope)
        self.executors.throttle.note_small_request()
        if answer := live.answers.get(key := self._key(asked, "POST", JSON, language, now)):
            return deliver(answer)
        question = in_language(self.endpoint.question.model_validate_json(asked), language)
        if not self._is_quick(live, question, now):
            return deliver(None)

        def answered(reply: Reply | Exception) -> None:
            deliver(reply if isinstance(reply, Exception) else self._kept(live, key, bodies.dumps(reply)))

        return self.batcher.ask(question, answered)

    def language_of(self, scope: Scope) -> Language:
        header = self.is_worded and dict(scope["headers"]).get(b"accept-language")
        return bodies.language_for(header) if header else "en"

    def _key(self, asked: bytes, method: str, media_type: str, language: Language, now: datetime) -> Key:
        return asked, f"{method} {self.endpoint.path} {media_type} {language}", now.date()

    def _is_quick(self, live: Live, question: Question, now: datetime) -> bool:
        is_small = self.endpoint.quick and live.answer_size(self.endpoint, question) <= QUICK_ANSWER
        return is_small and live.in_memory(question, now)

    def _kept(self, live: Live, key: Key, answer: bytes) -> bytes:
        if self.endpoint.cached:
            live.answers.put(key, answer)
        return answer

    async def _small(self, request: Request, asked: bytes, parse: Callable[[], Question]) -> Response:
        live, now, media_type = self.service.serving(self.task), self.now(), _media_type(request.scope)
        self.executors.throttle.note_small_request()
        key = self._key(asked, request.method, media_type, language := self.language_of(request.scope), now)
        if answer := live.answers.get(key):
            return Response(answer, media_type=media_type)
        question = in_language(validated(parse), language)
        if media_type is JSON and self._is_quick(live, question, now):
            answer = bodies.dumps(_accepted(await self.batcher.reply(question)))
        elif live.answer_size(self.endpoint, question) <= CACHED_ANSWER:
            answer = await self._shared(live, question, key, now, media_type)
        else:
            return await self._spooled(live, lambda: question, now, media_type)
        return Response(self._kept(live, key, answer), media_type=media_type)

    async def _large(self, request: Request) -> Response:
        with spool.spool() as body:
            if await spool.receive_into(body, request) < SMALL_BODY:  # it came in chunks, of no stated length
                text = body.read()
                return await self._small(request, text, lambda: self.endpoint.question.model_validate_json(text))

            def question() -> Question:
                asked = validated(lambda: self.endpoint.question.model_validate(bodies.parse(body.read())))
                return in_language(asked, self.language_of(request.scope))

            return await self._spooled(
                self.service.serving(self.task), question, self.now(), _media_type(request.scope)
            )

    async def _shared(self, live: Live, question: Question, key: Key, now: datetime, media_type: str) -> bytes:
        """In a thread. Those who ask the same meanwhile get the same answer."""

        def encoded() -> bytes:
            self._write(live, question, now, media_type, out := io.BytesIO())
            return out.getvalue()

        async def work() -> bytes:
            try:
                with self.executors.singles.place():
                    return await self.executors.singles.run(encoded)
            finally:
                del live.answers.coming[key]

        if key not in live.answers.coming:
            live.answers.coming[key] = asyncio.create_task(work())
        return await asyncio.shield(live.answers.coming[key])

    async def _spooled(self, live: Live, question: Callable[[], Question], now: datetime, media_type: str) -> Response:
        """Large requests and answers take turns with the parts of batches, so that one at a time needs memory."""
        out = spool.spool()
        with self.executors.singles.place(large=True):
            await self.executors.batches.run(lambda: self._write(live, question(), now, media_type, out))
        return spool.response_from(out, media_type)

    def _write(self, live: Live, question: Question, now: datetime, media_type: str, out: IO[bytes]) -> None:
        answer = _accepted(live.answer(self.endpoint, [question], now)[0])
        if media_type is CSV:
            write(answer_table(self.endpoint, answer), out, "csv")
        else:
            for piece in bodies.pieces(answer):
                out.write(piece)


def validated(parse: Callable[[], M]) -> M:
    try:
        return parse()
    except ValidationError as error:
        raise invalid_model(error) from None


def in_language(question: M, language: Language) -> M:
    """The request's own field goes before the header."""
    if language != "en" and isinstance(question, Worded) and not question.language:
        question.language = language
    return question


def query_of(request: Request, lists: tuple[str, ...] = ()) -> dict[str, Any]:
    given: dict[str, list[str]] = {}
    for name, value in request.query_params.multi_items():
        given.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 or name in lists else values[0] for name, values in given.items()}


def _media_type(scope: Scope) -> str:
    return bodies.media_type_for(dict(scope["headers"]).get(b"accept", b""))


def _accepted(reply: Reply | Exception) -> dict[str, Any]:
    if isinstance(reply, Exception):
        raise reply
    return reply
