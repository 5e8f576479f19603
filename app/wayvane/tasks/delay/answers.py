"""Answers to questions about flights. All that name the same method are worked out together."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from wayvane.tasks.delay.schemas import ConnectionQuestion, DelayQuestion
from wayvane.tasks.replies import by_method, in_groups
from wayvane.tasks.task import Context, Reply
from wayvane_models import delay
from wayvane_models.errors import InputError

DelayContext = Context[delay.History, delay.Model]


def respond(questions: Sequence[DelayQuestion], context: DelayContext) -> list[Reply]:
    model, history, now = context.trained(), context.history, context.now

    def of_event(event: delay.Event | None, asked: list[DelayQuestion]) -> list[Reply]:
        return by_method(
            asked, context, lambda group, by: delay.predict(model.of_event(event), history, group, now, by)
        )

    return in_groups(questions, [question.event for question in questions], of_event)


def respond_about_connections(questions: Sequence[ConnectionQuestion], context: DelayContext) -> list[Reply]:
    def connection(question: ConnectionQuestion) -> delay.Connection:
        legs: list[Any] = [question.inbound, question.outbound]
        for leg in legs:
            leg.language = leg.language or question.language
        return delay.Connection(legs[0], legs[1], question.transfer_minutes)

    model, history, now = context.trained(), context.history, context.now
    return by_method(
        questions, context, lambda group, by: delay.connections(model, history, group, now, by), connection
    )


def respond_in_bulk(questions: pl.DataFrame, context: DelayContext) -> pl.DataFrame:
    """Leaves out the rows that need words of their own: those with a fault, and those that ask for reasons."""
    plain = (pl.col("as_of").is_null() | pl.col("lead_minutes").is_null()) & pl.col("explain").ne_missing(True)
    plain &= pl.col("carrier").is_not_null() | pl.col("flight_number").str.contains(r"^\d?[A-Z]+\d")
    stamp = {"version": pl.lit(context.version, pl.String), "simulated": pl.lit(context.simulated)}
    answers, model, history = [], context.trained(), context.history
    for (method, event, thresholds), group in questions.filter(plain).group_by("method", "event", "thresholds"):
        with suppress(InputError):
            delays = list(dict.fromkeys(thresholds or ()))
            table = delay.predict_table(model.of_event(event), history, group, context.now, method, delays)
            table = table.with_columns(group["row"].gather(table["row"]), **stamp)
            answers.append(table.select(pl.exclude("warnings"), "warnings"))
    return pl.concat(answers, how="diagonal") if answers else questions.select("row").clear()


def connection_rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    return [{name: answer[name] for name in ("miss_probability", "miss_probability_if_both_fly", "spare_minutes")}]


def answer_rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    row: dict[str, Any] = {}
    for name, value in answer.items():
        if name == "probabilities":
            row |= {f"probability_{grade}": chance for grade, chance in enumerate(value)}
        elif name == "over":
            row |= {f"over_{minutes}": chance for minutes, chance in (value or {}).items()}
        elif name == "information":
            row[name] = " ".join(value)
        elif name == "reasons" and value is not None:
            row[name] = " ".join(reason["text"] for reason in value)
        elif name == "graded" and value is not None:
            row |= {f"graded_{part}": each for part, each in value.items()}
        elif name not in ("labels", "reasons", "graded", "model", "warnings"):
            row[name] = value
    return [row]
