"""Answers to questions about flights. All that name the same method are worked out together."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np

from wayvane.errors import Invalid, Problem, Unknown
from wayvane.tasks.delay import remarks
from wayvane.tasks.delay.schemas import DelayQuestion
from wayvane.tasks.replies import check_method, in_groups
from wayvane.tasks.task import Context, Reply
from wayvane_models.delay import METHODS, DelayModel, History
from wayvane_models.delay.data.flights import CLOCKS, records_of_objects
from wayvane_models.delay.data.units import to_minutes
from wayvane_models.delay.model import PRIOR
from wayvane_models.delay.predict import STATUSES, Grades
from wayvane_models.delay.reasons import reasons

DelayContext = Context[History, DelayModel]
SCHEDULE = ("origin", "destination", *CLOCKS)


def respond(questions: Sequence[DelayQuestion], context: DelayContext) -> list[Reply]:
    def by(method: str | None, group: list[DelayQuestion]) -> list[Reply]:
        try:
            return _replies(group, trained_method(method, context.trained()), context)
        except Problem as problem:
            return [problem] * len(group)

    return in_groups(questions, [question.method for question in questions], by)


def warm_up(model: DelayModel, history: History) -> None:
    flight = {"flight_date": "2000-01-01", "carrier": "ZZ", "flight_number": "1", "origin": "JFK", "destination": "LAX"}
    question = DelayQuestion.model_validate(flight | {"sched_dep": "12:00", "sched_arr": "15:00", "explain": True})
    respond([question], Context("delay", history, model, datetime(1999, 1, 1)))


def trained_method(name: str | None, model: DelayModel) -> str:
    check_method(name, METHODS)
    if name not in (None, PRIOR, *model.learners):
        raise Invalid(f"The live model has no {name}. Train it with `wayvane train delay --method {name}`.")
    return name or model.default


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


def _replies(questions: list[DelayQuestion], method: str, context: DelayContext) -> list[Reply]:
    model, history, now = context.trained(), context.history, to_minutes(context.now)
    asked, is_lead = records_of_objects(questions), np.array([q.lead_minutes is not None for q in questions])
    when = [to_minutes(q.as_of) if q.as_of else now if q.lead_minutes is None else q.lead_minutes for q in questions]
    grades = Grades.of(model, history, asked, np.array(when), is_lead, method)

    rows, labels, stamps = grades.rows.tolist(), model.labels, (context.stamp(method), context.stamp(PRIOR))
    answers = {row: _answer(grade, labels, stamps) for row, grade in zip(rows, grades.records.tolist(), strict=True)}
    if curious := [place for place, row in enumerate(rows) if questions[row].explain]:
        for place, found in zip(curious, reasons(model, history, grades.cases[np.array(curious)], method), strict=True):
            answers[rows[place]]["reasons"] = found
    return [answers.get(row) or _refusal(question, history) for row, question in enumerate(questions)]


def _answer(record: tuple[Any, ...], labels: list[str], stamps: Sequence[dict[str, Any]]) -> dict[str, Any]:
    grade, *chances, late, cancellation, median, p90, status, actual, lead, stopped, fell_back, used, caveats = record
    return {
        "grade": grade,
        "label": labels[grade],
        "labels": labels,
        "probabilities": chances,
        "late_probability": late,
        "cancellation_probability": cancellation,
        "median_delay": median,
        "p90_delay": p90,
        "status": STATUSES[status],
        "actual_delay": None if actual != actual else actual,
        "lead_minutes": lead,
        "feed_stopped": stopped,
        "information": remarks.information(used),
        "reasons": None,
        "model": stamps[fell_back],
        "warnings": remarks.warnings(caveats),
    }


def _refusal(question: DelayQuestion, history: History) -> Problem:
    """Why the flight has no schedule."""
    name = f"{question.carrier} {question.flight_number} on {question.flight_date}"
    if len(legs := _legs(question, history)) > 1:
        listed = ", ".join("{origin} to {destination} at {sched_dep}".format(**leg) for leg in legs)
        picks = "origin" if len({leg["origin"] for leg in legs}) == len(legs) else "origin` and `destination"
        return Invalid(f"{name} has {len(legs)} legs: {listed}. Give `{picks}` to pick one.", legs=legs)
    ends = "".join(f" {word} {end}" for word, end in (("from", question.origin), ("to", question.destination)) if end)
    missing = ", ".join(field for field in SCHEDULE if getattr(question, field) is None)
    return Unknown(f"{name}{ends} is not stored. Import it, or add its {missing} to the request.")


def _legs(question: DelayQuestion, history: History) -> list[dict[str, str]]:
    legs, names = history.legs(records_of_objects([question])), history.airport_names
    return [
        {"origin": names[origin], "destination": names[destination], "sched_dep": f"{time // 60:02}:{time % 60:02}"}
        for origin, destination, time in zip(legs.origin, legs.destination, legs.sched_dep, strict=True)
    ]
