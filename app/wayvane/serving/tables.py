"""Answering a file of requests: its rows, each followed by the columns of its answer."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import polars as pl

from wayvane.errors import Invalid, NoModel, Problem, TooLarge
from wayvane.ingest.files import Unpacker
from wayvane.ingest.kind import Cell, Column, Kind
from wayvane.ingest.kinds import KINDS
from wayvane.ingest.options import ReadOptions
from wayvane.ingest.reader import FAULT, Reader
from wayvane.ingest.sheets import ROW, Sheet
from wayvane.serving.bulk import answer_in_bulk
from wayvane.serving.live import Live
from wayvane.tasks.schemas import Question
from wayvane.tasks.task import Endpoint
from wayvane_models.engine import Engine

CHUNK = 2000
CELLS = {"date": Cell.DAY, "number": Cell.NUMBER, "integer": Cell.NUMBER, "boolean": Cell.FLAG, "string": Cell.NAME}


class Limits(NamedTuple):
    megabytes: float = math.inf
    rows: float = math.inf


def answer_files(
    live: Live,
    endpoint: Endpoint[Any, Any],
    named: list[tuple[str, Path]],
    options: ReadOptions,
    now: datetime,
    limits: Limits | None = None,
    cluster: Engine | None = None,
) -> pl.DataFrame:
    kind, limits = _requests_kind(endpoint, KINDS[live.window.task.kinds[0]]), limits or Limits()
    with tempfile.TemporaryDirectory(prefix="wayvane-") as scratch:
        reader = Reader(kind, options, now, Path(scratch))
        parts = []
        # A sheet is answered as a whole, so that each stretch of history is loaded once.
        read = _at_most(limits.rows, reader.read(Unpacker(reader.scratch, limits.megabytes).files(named)))
        for _, chunks in groupby(read, lambda chunk: id(chunk[0])):
            sheets, requests = zip(*chunks, strict=True)
            theirs, answers = _own_columns(sheets[0]), _answers(live, endpoint, pl.concat(requests), now, cluster)
            answers = answers.rename({n: f"answer_{n}" for n in answers.columns if n != ROW and n in theirs.columns})
            parts.append(theirs.join(answers, on=ROW, maintain_order="right").drop(ROW))
    if not parts:
        raise Invalid("There are no requests in the file.")
    return pl.concat(parts, how="diagonal_relaxed")


def _at_most(rows: float, chunks: Iterator[tuple[Sheet, pl.DataFrame]]) -> Iterator[tuple[Sheet, pl.DataFrame]]:
    count = 0
    for chunk in chunks:
        if (count := count + len(chunk[1])) > rows:
            raise TooLarge(f"The file has more than {rows:,} requests. Split it, or use `wayvane predict`.")
        yield chunk


def _requests_kind(endpoint: Endpoint[Any, Any], observed: Kind) -> Kind:
    """A request's fields as columns. Those that observations have too are known by the same names."""
    schema, known = endpoint.question.model_json_schema(), {column.name: column for column in observed.columns}
    columns = []
    for name, field in schema["properties"].items():
        form = field.get("anyOf", [field])[0]
        cell = CELLS.get(form.get("format"), CELLS.get(form.get("type"), Cell.ANY))
        columns.append(known.get(name, Column(name, cell))._replace(required=name in schema.get("required", ())))
    layouts = tuple(type(each)(each.name, each.marks, each.headers, each.date_order) for each in observed.layouts)
    return Kind(f"{endpoint.name} requests", tuple(columns), layouts=layouts)


def _own_columns(sheet: Sheet) -> pl.DataFrame:
    names = {header: place for place, header in reversed(list(enumerate(sheet.header))) if header}
    kept = {
        str(place): header if names[header] == place else f"{header} ({place + 1})"
        for place, header in enumerate(sheet.header)
        if header
    }
    return sheet.rows.select(ROW, *(pl.col(place).alias(name) for place, name in kept.items())).collect()


def _answers(
    live: Live, endpoint: Endpoint[Any, Any], requests: pl.DataFrame, now: datetime, cluster: Engine | None
) -> pl.DataFrame:
    def rows(chunk: pl.DataFrame) -> Iterator[dict[str, Any]]:
        asked = [_question(endpoint, cells) for cells in chunk.drop(ROW).iter_rows(named=True)]
        for number, reply in zip(chunk[ROW], live.answer(endpoint, asked, now), strict=True):
            if isinstance(reply, NoModel):
                raise reply
            if isinstance(reply, Problem):
                yield {ROW: number, "error": reply.detail}
            else:
                yield from ({ROW: number} | row | {"error": None} for row in answer_rows(endpoint, reply))

    parts = [part.with_columns(error=None) for part in answer_in_bulk(live, endpoint, requests, now, cluster)]
    for part in parts:
        requests = requests.join(part, on=ROW, how="anti", maintain_order="left")
    parts += [pl.DataFrame(list(rows(chunk)), infer_schema_length=None) for chunk in requests.iter_slices(CHUNK)]
    answers = pl.concat(parts, how="diagonal_relaxed").cast({ROW: pl.UInt32, "error": pl.String})
    return answers.sort(ROW, maintain_order=True).select(pl.exclude("error"), "error")


def answer_rows(endpoint: Endpoint[Any, Any], answer: dict[str, Any]) -> list[dict[str, Any]]:
    stamp = {key: answer["model"][key] for key in ("method", "version", "simulated")}
    stamp["warnings"] = " ".join(answer["warnings"]) or None
    return [row | stamp for row in endpoint.rows(answer) or [{}]]


def _question(endpoint: Endpoint[Any, Any], cells: dict[str, Any]) -> Question | Problem:
    if fault := cells.pop(FAULT):
        return Invalid(f"{fault['column']}: {fault['value'] or 'the cell'} {fault['cause']}")
    return endpoint.question.or_problem(_given(cells))


def _given(value: Any) -> Any:
    """Without the nulls that a table pads objects with. A cell may hold a list or an object as JSON."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    if isinstance(value, dict):
        return {key: _given(part) for key, part in value.items() if part is not None}
    return list(map(_given, value)) if isinstance(value, list) else value
