"""From a question about a hub to its answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from wayvane.errors import Invalid
from wayvane.ingest.summer_time import comes_twice
from wayvane.tasks.flow.schemas import MIN_POINTS, FlowQuestion, Observation
from wayvane.tasks.replies import rounded
from wayvane.tasks.task import Context
from wayvane_models import flow

FlowContext = Context[flow.History, flow.Model]


def answer(question: FlowQuestion, context: FlowContext) -> dict[str, Any]:
    as_of = question.as_of and question.as_of.replace(tzinfo=None)
    if question.history and question.method not in flow.TRAINED_METHODS:
        context = context.untrained()
    series = context.history.series(question.hub, as_of) if question.hub else _sent(question.history or [], as_of)
    if question.calendars is not None:
        series = replace(series, calendars=tuple(question.calendars))
    found = flow.predict(context.model or flow.Model(), series, question.horizon, question.method, as_of)
    points = _points(found, question)
    peak = max(points, key=lambda point: point["passengers"])
    return {
        "hub": question.hub,
        "frequency": series.frequency.name,
        "past": _past(series, question.past),
        "points": points,
        "peak": {"timestamp": peak["timestamp"], "passengers": peak["passengers"]},
        "holidays": [day._asdict() for day in found.holidays],
        "weights": {name: round(weight, 3) for name, weight in found.weights.items()},
        "grey": found.diagnostics,
        "model": context.stamp(found.method),
        "warnings": [*found.warnings, *_warnings(question, as_of, context)],
    }


def size(question: FlowQuestion, history: flow.History) -> int:
    hourly = flow.FREQUENCIES["hourly"]
    horizon = min(question.horizon or hourly.horizon, hourly.longest_horizon)
    return horizon * (80 + 30 * len(question.levels)) + 60 * question.past


def forecast_rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    rows = []
    for point in answer["points"]:
        row = {name: value for name, value in point.items() if name != "intervals"}
        for level, (low, high) in point["intervals"].items():
            row |= {f"low_{level}": low, f"high_{level}": high}
        rows.append(row)
    return rows


def _sent(history: Sequence[Observation], as_of: datetime | None) -> flow.Series:
    counts: dict[datetime, list[float]] = defaultdict(list)
    for each in history:
        local = each.timestamp.replace(tzinfo=None)
        if each.passengers is not None and local <= (as_of or local):
            counts[local].append(each.passengers)
    if len(counts) < MIN_POINTS:
        raise Invalid(f"`history` needs {MIN_POINTS} counts at different times, and has {len(counts)}.")
    times = sorted(counts)
    series = flow.Series.of(np.array(times, "M8[us]"), np.array([sum(counts[time]) for time in times]))
    for time, passes in counts.items():
        if len(passes) > 1 and not (len(passes) == 2 and series.frequency.name == "hourly" and comes_twice(time)):
            raise Invalid(f"`history` has {time.isoformat()} {len(passes)} times. Send one count for each step.")
    return series


def _past(series: flow.Series, count: int) -> list[dict[str, Any]]:
    steps = np.arange(max(len(series) - count, 0), len(series))
    return [
        {"timestamp": time, "passengers": None if np.isnan(value) else value}
        for time, value in zip(series.times(steps).tolist(), series.values[steps].tolist(), strict=True)
    ]


def _points(found: flow.Forecast, question: FlowQuestion) -> list[dict[str, Any]]:
    distribution, size = found.distribution, found.distribution.passengers.max() + found.distribution.log_offset
    bounds = {
        f"{level:g}": rounded(np.column_stack(distribution.interval(level)), size).tolist() for level in question.levels
    }
    medians = rounded(distribution.passengers, size).tolist()
    points = [
        {"timestamp": time, "passengers": medians[step], "intervals": {level: bounds[level][step] for level in bounds}}
        for step, time in enumerate(found.times.tolist())
    ]
    if question.capacity is not None:
        for point, chance in zip(points, distribution.chance_above(question.capacity).round(4).tolist(), strict=True):
            point["over_capacity_probability"] = chance
    return points


def _warnings(question: FlowQuestion, as_of: datetime | None, context: FlowContext) -> Iterator[str]:
    if any(level < 1 for level in question.levels):
        yield "Levels are in percent: 80, not 0.8."
    if as_of and context.trained_through and as_of < datetime.fromisoformat(context.trained_through):
        yield "The model was trained on observations after `as_of`, so this is no fair test of it."
