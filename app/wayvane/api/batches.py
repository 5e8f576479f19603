"""Answering many requests at once: a JSON batch, or a file. Each goes a part at a time, so that they take turns."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import IO, Any, TypeVar
from urllib.parse import quote

import polars as pl
from fastapi import Request, Response
from pydantic import Field
from starlette.requests import ClientDisconnect

from wayvane.api import bodies, spool
from wayvane.api.predictions import Predictions, in_language, query_of, validated
from wayvane.api.routing import check_query
from wayvane.errors import Invalid, Problem, TooLarge
from wayvane.ingest import writing
from wayvane.ingest.limits import UPLOAD
from wayvane.ingest.options import ReadOptions
from wayvane.ingest.requests import Requests, read_requests
from wayvane.scratch import scratch_folder
from wayvane.serving import tables
from wayvane.serving.answer_file import AnswerFile
from wayvane.serving.batching import FULL
from wayvane.serving.live import Live, Part
from wayvane.tasks.schemas import Question
from wayvane.tasks.task import Reply
from wayvane_models.wording import Language

R = TypeVar("R")
Asked = list[Question | Problem]

MAX_ITEMS = 10_000
PAGE_BYTES, PAGE_ANSWER_BYTES = 32 << 10, 160 << 10
MAX_ANSWER_MB = 512
MAX_DAY_RANGES = 66
"""Of older days to load for one batch or file: five years."""
FILE_LIMITS = UPLOAD._replace(megabytes=128, rows=50_000)


class FileOptions(ReadOptions):
    format: writing.Format = Field("csv", description="Of the answer.")


class Batches(Predictions):
    async def batch(self, request: Request) -> Response:
        self.access.require_for_prediction(request.scope, f"{self.endpoint.path}/batch")
        check_query(request.query_params, ())
        with spool.spool() as body:
            size, language = await spool.receive_into(body, request), self.language_of(request.scope)
            live, now = self.service.serving(self.task), self.now()
            if size <= PAGE_BYTES and (answer := self._page(live, body.read(), now, language)):
                return Response(answer, media_type=bodies.JSON)
            body.seek(0)
            with self.executors.batches.place(large=size > spool.IN_MEMORY):
                out = spool.spool()
                asked, parts = await self.executors.batches.run(partial(self._planned, live, body, now, language))
                runs = await self._in_turns(request, (self._written(live, asked, part, now, out) for part in parts))
        in_order = [span for _, span in sorted(run for part in runs for run in part)]
        return spool.response_from(out, bodies.JSON, [_appended(out, b'{"items":['), *in_order, _appended(out, b"]}")])

    async def file(self, request: Request) -> Response:
        self.access.require_for_prediction(request.scope, f"{self.endpoint.path}/file")
        options = validated(
            lambda: FileOptions.model_validate(query_of(request, ("column", "set", "exclude", "ignore")))
        ).from_query()
        with scratch_folder() as scratch:
            await spool.receive_file(upload := scratch / "upload", request)
            with self.executors.batches.place(large=True):
                live, now, sandbox = self.service.serving(self.task), self.now(), self.executors.sandbox
                kind, named = tables.requests_kind(live.window.task, self.endpoint), [("the upload", upload)]
                sheets = await self.executors.uploads.run(
                    lambda: sandbox.call(
                        read_requests, kind, named, options, now, self.service.home.settings.encoding, FILE_LIMITS
                    )
                )
                if self.is_worded:
                    language = pl.col("language").fill_null(self.language_of(request.scope))
                    sheets = [sheet._replace(fields=sheet.fields.with_columns(language)) for sheet in sheets]
                _limit_day_ranges(map(live.window.range_for, tables.days_asked(self.endpoint, sheets, now)))
                file, out = AnswerFile(self.endpoint, sheets, scratch), scratch / f"answers.{options.format}"
                for number, sheet in enumerate(sheets):
                    answers = tables.answers(live, self.endpoint, sheet, now)
                    await self._in_turns(request, map(partial(file.add, number), answers))
                await self.executors.uploads.run(lambda: sandbox.call(writing.save, file.joined(), out))
            return spool.response_from(out.open("rb"), writing.MEDIA_TYPES[options.format], headers=_ignored(sheets))

    async def _in_turns(self, request: Request, work: Iterator[R]) -> list[R]:
        """Work that nobody waits for any more ends."""
        done = []
        while (part := await self.executors.batches.run(partial(next, work, None))) is not None:
            if await request.is_disconnected():
                raise ClientDisconnect
            done.append(part)
        return done

    def _page(self, live: Live, body: bytes, now: datetime, language: Language) -> bytes | None:
        """As many quick questions as the batcher would join are answered on the spot, and wait for no long batch."""
        if len(items := _items_of(bodies.parse(body))) > FULL:
            return None
        asked = [in_language(self.endpoint.question.or_problem(item), language) for item in items]
        parts = live.parts(self.endpoint, asked, now)
        if not self.endpoint.quick or any(part.days or part.size > PAGE_ANSWER_BYTES for part in parts):
            return None
        self.executors.throttle.note_small_request()
        return bodies.dumps({"items": _as_items(live.answer(self.endpoint, asked, now))})

    def _planned(self, live: Live, body: IO[bytes], now: datetime, language: Language) -> tuple[Asked, list[Part]]:
        items, check = _items_of(bodies.parse(body.read())), self.endpoint.question.or_problem
        asked = [in_language(check(item), language) for some in self.executors.throttle.parts(items) for item in some]
        parts = live.parts(self.endpoint, asked, now)
        if (megabytes := sum(part.size for part in parts) >> 20) > MAX_ANSWER_MB:
            raise TooLarge(f"The answers would come to {megabytes:,} MB, and {MAX_ANSWER_MB} is the limit. Split it.")
        _limit_day_ranges(part.days for part in parts)
        return asked, parts

    def _written(
        self, live: Live, asked: Asked, part: Part, now: datetime, out: IO[bytes]
    ) -> list[tuple[int, spool.Span]]:
        """Where in `out` each run of neighbouring items is, by the place of its first."""
        runs = []
        for places in self.executors.throttle.parts(part.places):
            items = _as_items(live.answer(self.endpoint, [asked[place] for place in places], now))
            starts = [n for n, place in enumerate(places) if not n or place != places[n - 1] + 1]
            for start, end in pairwise([*starts, len(places)]):
                text = [bodies.dumps(items[start:end])[1:-1]] if end > start + 1 else bodies.pieces(items[start])
                runs.append((places[start], _appended(out, b"," * (places[start] > 0), text)))
        return runs


def _as_items(replies: list[Reply]) -> list[dict[str, Any]]:
    return [{"error": reply.document()} if isinstance(reply, Problem) else reply for reply in replies]


def _ignored(sheets: list[Requests]) -> dict[str, str]:
    names = dict.fromkeys(quote(name[:100]) for sheet in sheets for name in sheet.ignored_columns)
    return {"X-Ignored-Columns": ",".join(names)[:4000]} if names else {}


def _appended(out: IO[bytes], head: bytes, rest: Iterable[bytes] = ()) -> spool.Span:
    start = out.tell()
    return start, out.write(head) + sum(map(out.write, rest))


def _items_of(document: Any) -> list[Any]:
    if not (isinstance(document, dict) and document.keys() == {"items"} and isinstance(document["items"], list)):
        raise Invalid('A batch is an object with a list of requests, and nothing else: {"items": [...]}.')
    if len(document["items"]) > MAX_ITEMS:
        raise TooLarge(f"A batch takes {MAX_ITEMS:,} items, not {len(document['items']):,}. Split it.")
    return document["items"]


def _limit_day_ranges(day_ranges: Iterable[object]) -> None:
    if len(set(day_ranges) - {None}) > MAX_DAY_RANGES:
        raise TooLarge("The requests are spread over more than five years of history. Split them by date.")
