"""Answering a file of requests, as tables."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import orjson
import polars as pl

from wayvane.errors import Invalid, NoModel, Problem
from wayvane.ingest.faults import FAULT
from wayvane.ingest.kind import Cell, Column, Kind
from wayvane.ingest.kinds import KINDS
from wayvane.ingest.requests import Requests
from wayvane.ingest.sheets import ROW
from wayvane.serving.bulk import answer_in_bulk
from wayvane.serving.live import Live
from wayvane.tasks.schemas import Question
from wayvane.tasks.task import Endpoint, Task
from wayvane_models.engine import Engine

CHUNK = 20_000
CELLS = {"date": Cell.DAY, "number": Cell.NUMBER, "integer": Cell.NUMBER, "boolean": Cell.FLAG, "string": Cell.NAME}


def requests_kind(task: Task[Any, Any], endpoint: Endpoint[Any, Any]) -> Kind:
    """A request's fields as columns. Those that observations have too are known by the same names."""
    observed = KINDS[task.kinds[0]]
    schema, known = endpoint.question.model_json_schema(), {column.name: column for column in observed.columns}
    columns = []
    for name, field in schema["properties"].items():
        form = field.get("anyOf", [field])[0]
        cell = CELLS.get(form.get("format"), CELLS.get(form.get("type"), Cell.ANY))
        column = known.get(name, Column(name, cell))
        aliases = f"{column.aliases} {endpoint.aliases.get(name, '')}"
        columns.append(Column(name, column.cell, aliases, required=name in schema.get("required", ())))
    layouts = tuple(type(each)(each.name, each.marks, each.headers, each.date_order) for each in observed.layouts)
    derived = tuple(each for each in observed.derived if observed.resolve and each.needs in schema["properties"])
    resolve = observed.resolve if derived else None
    name = f"{endpoint.name} requests"
    return Kind(name, tuple(columns), derived=derived, resolve=resolve, layouts=layouts, decisive=endpoint.decisive)


def days_asked(endpoint: Endpoint[Any, Any], sheets: Sequence[Requests], now: datetime) -> set[date]:
    field = endpoint.question.day_field
    return {day or now.date() for sheet in sheets for day in sheet.fields[field].unique()} if field else set()


def answers(
    live: Live, endpoint: Endpoint[Any, Any], sheet: Requests, now: datetime, cluster: Engine | None = None
) -> Iterator[pl.DataFrame]:
    """Tables of answers by `ROW`, each worked out when it is asked for."""
    left = sheet.fields
    for table in answer_in_bulk(live, endpoint, left, now, cluster):
        left = left.join(table, on=ROW, how="anti", maintain_order="left")
        yield table.with_columns(error=None)
    if field := endpoint.question.day_field:
        left = left.sort(field, maintain_order=True)  # so that each range of days is loaded once
    for chunk in left.iter_slices(CHUNK):
        numbers = chunk[ROW].to_list()
        asked = [_question(endpoint, cells) for cells in chunk.drop(ROW).iter_rows(named=True)]
        for part in live.parts(endpoint, asked, now):
            replies, rows = live.answer(endpoint, [asked[place] for place in part.places], now), []
            for place, reply in zip(part.places, replies, strict=True):
                if isinstance(reply, NoModel):
                    raise reply
                if isinstance(reply, Problem):
                    rows.append({ROW: numbers[place], "error": reply.detail})
                elif isinstance(own := endpoint.rows(reply), pl.DataFrame):
                    yield _stamped(own, reply).with_columns(pl.lit(numbers[place]).alias(ROW), error=None)
                else:
                    rows += ({ROW: numbers[place]} | row | _stamp(reply) | {"error": None} for row in own or [{}])
            if rows:
                yield pl.DataFrame(rows, infer_schema_length=None)


def answer_table(endpoint: Endpoint[Any, Any], answer: dict[str, Any]) -> pl.DataFrame:
    return _stamped(pl.DataFrame(endpoint.rows(answer), infer_schema_length=None), answer)


def _stamped(table: pl.DataFrame, answer: dict[str, Any]) -> pl.DataFrame:
    return table.with_columns(**{name: pl.lit(value) for name, value in _stamp(answer).items()})


def _stamp(answer: dict[str, Any]) -> dict[str, Any]:
    stamp = {key: answer["model"][key] for key in ("method", "version", "simulated")}
    return stamp | {"warnings": " ".join(answer["warnings"]) or None}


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
