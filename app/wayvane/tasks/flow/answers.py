"""From a question about a hub to its answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from wayvane.errors import Invalid, Unknown
from wayvane.ingest.summer_time import comes_twice
from wayvane.tasks.flow.schemas import MIN_POINTS, FlowQuestion, Observation
from wayvane.tasks.replies import check_method, rounded, similar_names
from wayvane.tasks.task import Context
from wayvane_models import flow
from wayvane_models.flow.data.frequency import HOURLY
from wayvane_models.flow.methods.gm11 import Grey

FlowContext = Context[flow.History, flow.FlowModel]


def answer(question: FlowQuestion, context: FlowContext) -> dict[str, Any]:
    check_method(question.method, flow.METHODS)
    as_of = question.as_of and question.as_of.replace(tzinfo=None)
    if question.history and question.method not in ("xgboost", "chronos"):
        context = context.untrained()
    try:
        series = _stored(question.hub, as_of, context) if question.hub else _sent(question.history or [], as_of)
        if question.calendars is not None:
            series = replace(series, calendars=tuple(question.calendars))
        found = flow.forecast(series, question.horizon, _plan(question.method, series, context), question.method)
    except flow.FlowError as error:
        raise Invalid(str(error)) from error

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
        "grey": found.grey and _grey(found.grey, found.in_sample_error),
        "model": context.stamp(found.method),
        "warnings": [*found.warnings, *_warnings(question, as_of, series, context)],
    }


def size(question: FlowQuestion, history: flow.History) -> int:
    horizon = min(question.horizon or HOURLY.horizon, HOURLY.longest_horizon)
    return horizon * (80 + 30 * len(question.levels)) + 60 * question.past


def forecast_rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    rows = []
    for point in answer["points"]:
        row = {name: value for name, value in point.items() if name != "intervals"}
        for level, (low, high) in point["intervals"].items():
            row |= {f"low_{level}": low, f"high_{level}": high}
        rows.append(row)
    return rows


def _stored(hub: str, as_of: datetime | None, context: FlowContext) -> flow.Series:
    if hub not in context.history:
        raise Unknown(f"There is no hub called {hub!r}. {similar_names(hub, context.history.hubs, 'flow')}")
    return context.history.series(hub, as_of)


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


def _plan(method: str | None, series: flow.Series, context: FlowContext) -> flow.FrequencyModel:
    model = context.model or flow.FlowModel()
    if method == "xgboost" and not context.model:
        raise Invalid("xgboost needs training: import flow, then run `wayvane train flow`.")
    if method == "chronos" and not any(plan.chronos for plan in model.plans.values()):
        raise Invalid("chronos needs Wayvane installed with its `chronos` extra, and then `wayvane train flow`.")
    return model.plan(series.frequency)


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


def _grey(grey: Grey, in_sample_error: float | None) -> dict[str, Any]:
    ratios = [None if np.isnan(ratio) else round(ratio, 4) for ratio in grey.smoothness_ratios().tolist()]
    return {
        "a": grey.a,
        "b": grey.b,
        "points": len(grey.values),
        "smoothness_ratios": ratios,
        "class_ratios": [None if ratio is None else round(1 + ratio, 4) for ratio in ratios],
        "checks_passed": grey.is_smooth(),
        "in_sample_error": in_sample_error,
    }


def _warnings(
    question: FlowQuestion, as_of: datetime | None, series: flow.Series, context: FlowContext
) -> Iterator[str]:
    if any(level < 1 for level in question.levels):
        yield "Levels are in percent: 80, not 0.8."
    if as_of and series.times(series.ahead(3))[-1] < np.datetime64(as_of):
        yield "The observations end well before `as_of`, and the forecast starts where they end."
    if as_of and context.trained_through and as_of < datetime.fromisoformat(context.trained_through):
        yield "The model was trained on observations after `as_of`, so this is no fair test of it."
