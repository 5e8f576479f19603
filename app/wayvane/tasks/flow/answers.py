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
    names = question.hubs or ([question.hub] if question.hub else [])
    hubs = {name: context.history.series(name, as_of) for name in names} or {"": _sent(question.history or [], as_of)}
    if question.calendars is not None:
        hubs = {name: replace(series, calendars=tuple(question.calendars)) for name, series in hubs.items()}
    now = min(filter(None, (as_of, context.now.replace(tzinfo=None))))
    asked = question.horizon, question.method, as_of, question.every, question.inputs, question.explain, now
    found = flow.predict_sum(context.model or flow.Model(), hubs, flow.Query(*asked))
    size = max(part.distribution.passengers.max() + part.distribution.log_offset for part in found.distribution.parts)
    parts = [_points(part, question, size) for part in found.parts]
    points = _points(found, question, size, parts)
    peak = max(points, key=lambda point: point["passengers"])
    return {
        "hub": question.hub,
        "frequency": next(iter(hubs.values())).frequency.name,
        "past": _past(list(hubs.values()), question.past),
        "points": points,
        "parts": question.hubs
        and [{"hub": hub, "points": its} for hub, its in zip(hubs, parts or [points], strict=True)],
        "peak": {"timestamp": peak["timestamp"], "passengers": peak["passengers"]},
        "holidays": [day._asdict() for day in found.holidays],
        "weights": {name: round(weight, 3) for name, weight in found.weights.items()},
        "grey": found.diagnostics,
        "model": context.stamp(found.method),
        "warnings": [*found.warnings, *_warnings(question, as_of, context)],
    }


def size(question: FlowQuestion, history: flow.History) -> int:
    horizon = min(question.horizon or flow.FREQUENCIES["hourly"].horizon, flow.MAX_STEPS)
    return horizon * (180 + 30 * len(question.levels)) * (1 + len(question.hubs or ())) + 60 * question.past


def forecast_rows(answer: dict[str, Any]) -> list[dict[str, Any]]:
    """Of a sum, each hub's rows come first."""
    rows = []
    for part in [*(answer["parts"] or ()), answer]:
        for point in part["points"]:
            row = {"part": part["hub"] or "Total"} if answer["parts"] else {}
            row |= {name: value for name, value in point.items() if name not in ("intervals", "effects")}
            for level, (low, high) in point["intervals"].items():
                row |= {f"low_{level}": low, f"high_{level}": high}
            rows.append(row | point.get("effects", {}))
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


def _past(hubs: Sequence[flow.Series], count: int) -> list[dict[str, Any]]:
    """A sum is unknown where any hub that is open lacks its count."""
    totals: dict[datetime, float] = {}
    last = max(hubs, key=lambda hub: hub.times(hub.ahead(1))[0])
    times = last.times(np.arange(max(len(last) - count, 0), len(last)))
    for hub in hubs if count else ():
        steps = np.rint((times - hub.start) / hub.frequency.step).astype(int)
        values = np.where((steps >= 0) & (steps < len(hub)), hub.values.take(steps, mode="clip"), np.nan)
        shown = hub.is_open(steps) | ~np.isnan(values)
        totals |= {
            time: totals.get(time, 0) + n for time, n in zip(times[shown].tolist(), values[shown].tolist(), strict=True)
        }
    return [{"timestamp": time, "passengers": None if np.isnan(n) else n} for time, n in sorted(totals.items())]


def _points(
    found: flow.Forecast, question: FlowQuestion, size: float, parts: Sequence[list[dict[str, Any]]] = ()
) -> list[dict[str, Any]]:
    """Steps are rounded before they are added up, so that every sum holds exactly."""
    distribution = found.distribution
    medians = sum(part.groups @ rounded(part.distribution.passengers, size) for part in distribution.parts)
    columns: dict[str, Any] = {"timestamp": found.times, "passengers": rounded(np.asarray(medians), size)}
    if question.capacity is not None and (parts or not question.hubs or len(question.hubs) == 1):
        columns["over_capacity_probability"] = distribution.chance_above(question.capacity).round(4)
    if found.is_whole is not None:
        columns["whole"] = found.is_whole
    points = [
        dict(zip(columns, row, strict=True)) for row in zip(*(each.tolist() for each in columns.values()), strict=True)
    ]
    bounds = {
        f"{level:g}": rounded(np.column_stack(distribution.interval(level)), size).tolist() for level in question.levels
    }
    for step, point in enumerate(points):
        point["intervals"] = {level: bounds[level][step] for level in bounds}
    if found.effects is not None:
        effects = rounded(found.effects, size)
        effects[0] = rounded(columns["passengers"] - effects[1:].sum(axis=0), size)
        for point, its in zip(points, effects.T.tolist(), strict=True):
            point["effects"] = dict(zip(flow.EFFECTS, its, strict=True))
    return points


def _warnings(question: FlowQuestion, as_of: datetime | None, context: FlowContext) -> Iterator[str]:
    if any(level < 1 for level in question.levels):
        yield "Levels are in percent: 80, not 0.8."
    if as_of and context.trained_through and as_of < datetime.fromisoformat(context.trained_through):
        yield "The model was trained on observations after `as_of`, so this is no fair test of it."
