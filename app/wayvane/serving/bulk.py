"""The quick way through a file of requests, for endpoints that can answer whole columns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from typing import Annotated, Any

import polars as pl
from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from wayvane.ingest.faults import FAULT
from wayvane.ingest.sheets import ROW
from wayvane.serving.live import Live
from wayvane.serving.window import DayRange, Packed, unpacked
from wayvane.tasks.task import Context, Endpoint
from wayvane_models.engine import Engine

PART_ROWS = 250_000


def answer_in_bulk(
    live: Live, endpoint: Endpoint[Any, Any], requests: pl.DataFrame, now: datetime, cluster: Engine | None
) -> Iterator[pl.DataFrame]:
    """Tables of answers by `ROW`. They leave out faulty requests, which get their errors one by one."""
    if (respond := endpoint.respond_in_bulk) is None:
        return
    questions = requests.filter(pl.col(FAULT).is_null()).drop(FAULT).rename({ROW: "row"})
    for name, field in endpoint.question.model_fields.items():
        questions = _validated(questions, name, field)
    when = endpoint.question.day_field
    dates: dict[DayRange | None, list[date]] = defaultdict(list)
    for day in questions[when].unique().sort():
        dates[live.window.range_for(day)].append(day)
    groups = {days: questions.filter(pl.col(when).is_in(its)) for days, its in dates.items()}
    if cluster is None:
        answers: Iterator[pl.DataFrame] = (
            respond(part, live.context(live.window.history_for(days), now))
            for days, asked in groups.items()
            for part in asked.sort(when, maintain_order=True).iter_slices(PART_ROWS)
        )
    else:
        live.context(None, now).trained()
        packed = {days: live.window.packed_for(days) for days in groups}
        parts = [(packed[days], part) for days, asked in groups.items() for part in asked.iter_slices(PART_ROWS)]
        answers = cluster.map(partial(_on_cluster, respond, live.window.task.history, live.context(None, now)), parts)
    yield from (part.rename({"row": ROW}) for part in answers)


def _on_cluster(
    respond: Any, history: Any, context: Context[Any, Any], part: tuple[Packed, pl.DataFrame]
) -> pl.DataFrame:
    packed, questions = part
    return respond(questions, replace(context, history=history(unpacked(packed))))


def _validated(questions: pl.DataFrame, name: str, field: FieldInfo) -> pl.DataFrame:
    """The rows whose cell is valid, with its value as a request would hold it. Each distinct cell is checked once."""
    rules: Any = Annotated[(field.annotation, *field.metadata, None)]
    checker = TypeAdapter(rules)
    cells = questions[name].unique()
    values, valid = [], []
    for cell in cells:
        try:
            values.append(field.default if cell is None and not field.is_required() else checker.validate_python(cell))
            valid.append(True)
        except ValidationError:
            valid.append(False)
    known = pl.DataFrame({name: cells.filter(pl.Series(valid, dtype=pl.Boolean)), "#value": values})
    return questions.join(known, on=name, nulls_equal=True).drop(name).rename({"#value": name})
