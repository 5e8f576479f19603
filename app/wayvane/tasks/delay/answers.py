"""Answers to questions about flights. All that name the same method are worked out together."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from wayvane.tasks.delay.schemas import DelayQuestion
from wayvane.tasks.replies import by_method
from wayvane.tasks.task import Context, Reply
from wayvane_models import delay
from wayvane_models.errors import InputError

DelayContext = Context[delay.History, delay.Model]


def respond(questions: Sequence[DelayQuestion], context: DelayContext) -> list[Reply]:
    model, history = context.trained(), context.history
    return by_method(
        questions, context, lambda group, method: delay.predict(model, history, group, context.now, method)
    )


def respond_in_bulk(questions: pl.DataFrame, context: DelayContext) -> pl.DataFrame:
    """Leaves out the rows that need words of their own: those with a fault, and those that ask for reasons."""
    plain = (pl.col("as_of").is_null() | pl.col("lead_minutes").is_null()) & pl.col("explain").ne_missing(True)
    stamp = {"version": pl.lit(context.version, pl.String), "simulated": pl.lit(context.simulated)}
    answers = []
    for (method,), group in questions.filter(plain).group_by("method"):
        with suppress(InputError):
            table = delay.predict_table(context.trained(), context.history, group, context.now, method)
            table = table.with_columns(group["row"].gather(table["row"]), **stamp)
            answers.append(table.select(pl.exclude("warnings"), "warnings"))
    return pl.concat(answers) if answers else questions.select("row").clear()


def answer_rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    row: dict[str, Any] = {}
    for name, value in answer.items():
        if name == "probabilities":
            row |= {f"probability_{grade}": chance for grade, chance in enumerate(value)}
        elif name == "information":
            row[name] = " ".join(value)
        elif name == "reasons" and value is not None:
            row[name] = " ".join(reason["text"] for reason in value)
        elif name not in ("labels", "reasons", "model", "warnings"):
            row[name] = value
    return [row]
