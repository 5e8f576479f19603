"""Hubs' forecasts, with what a planner should know about them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayvane_models.core.frames import Frame, When, as_moment, given_back, remarks
from wayvane_models.errors import InputError
from wayvane_models.flow.data.calendar import NamedDay, StepCalendar
from wayvane_models.flow.data.frequency import Floats, Steps, Times
from wayvane_models.flow.data.history import History
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.effects import EFFECTS, effects_of
from wayvane_models.flow.forecaster import Forecaster
from wayvane_models.flow.method import BASELINE, BLEND, UNTESTED, NotCovered
from wayvane_models.flow.model import Model
from wayvane_models.flow.remarks import warnings_of
from wayvane_models.flow.sums import Every, Part, Sums, check_divides, correlations_of
from wayvane_models.flow.window import Window
from wayvane_models.names import folded

Inputs = Mapping[str, Sequence[float | None]]


@dataclass(frozen=True)
class Query:
    horizon: int | None = None
    """In steps that are not closed."""
    method: str | None = None
    as_of: datetime | None = None
    every: Every | None = None
    inputs: Inputs = field(default_factory=dict)
    """Values for the steps ahead, in place of the stored ones."""
    explain: bool = False
    now: datetime | None = None
    """It tells whether the newest period is still running. By default, `as_of`."""


@dataclass(frozen=True)
class Forecast:
    """Of one hub, or of the sum of several."""

    times: Times
    distribution: Sums
    method: str
    weights: dict[str, float]
    holidays: list[NamedDay]
    warnings: list[str]
    diagnostics: dict[str, Any] | None
    effects: Floats | None = None
    """A row for each of `EFFECTS`."""
    is_whole: NDArray[np.bool_] | None = None
    """With `every`: whether the forecast covers all of each period."""
    parts: Sequence["Forecast"] = ()

    def table(self, levels: Sequence[float]) -> pl.DataFrame:
        columns: dict[str, Any] = {"timestamp": self.times, "passengers": self.distribution.passengers}
        for level in levels:
            columns |= zip((f"low_{level:g}", f"high_{level:g}"), self.distribution.interval(level), strict=True)
        columns |= {} if self.is_whole is None else {"whole": self.is_whole}
        columns |= {} if self.effects is None else zip(EFFECTS, self.effects, strict=True)
        return pl.DataFrame(columns).with_columns(remarks(self.method, self.warnings))


def forecast(
    model: Model,
    history: History,
    horizon: int | None = None,
    *,
    hubs: str | Sequence[str] | None = None,
    as_of: When | None = None,
    levels: Sequence[float] = (80, 95),
    method: str | None = None,
    every: Every | None = None,
    explain: bool = False,
    total: str | None = None,
) -> Frame:
    """A row for each hub and step. Of all hubs, one that cannot be forecast has a row that says why.

    With `total`, the hubs get the same steps, and their sum follows under that name.
    """
    query = Query(horizon, method, end_of(as_of) if as_of else None, every, explain=explain)
    return given_back(history.zoned(forecast_table(model, history, hubs, query, levels, total)), history.is_pandas)


def forecast_table(
    model: Model,
    history: History,
    hubs: str | Sequence[str] | None,
    query: Query,
    levels: Sequence[float],
    total: str | None = None,
) -> pl.DataFrame:
    series, found, refusals = {}, {}, []
    for hub in history.hubs if hubs is None else [hubs] if isinstance(hubs, str) else hubs:
        try:
            series[hub] = history.series(hub, query.as_of)
            if not total:
                found[hub] = predict_sum(model, {hub: series[hub]}, query)
        except InputError as error:
            if hubs is not None:
                raise
            refusals.append(pl.DataFrame({"hub": hub, "warnings": str(error)}))
    if total and series:
        whole = predict_sum(model, series, query)
        found = dict(zip([*series, total], [*(whole.parts or [whole]), whole], strict=True))
    if not found:
        raise InputError(refusals[0]["warnings"][0] if refusals else "The history has no counts.")
    tables = [each.table(levels).select(pl.lit(hub).alias("hub"), pl.all()) for hub, each in found.items()]
    return pl.concat(tables + refusals, how="diagonal")


def predict(
    model: Model, series: Series, horizon: int | None = None, method: str | None = None, as_of: datetime | None = None
) -> Forecast:
    return predict_sum(model, {"": series}, Query(horizon, method, as_of))


def predict_sum(model: Model, hubs: Mapping[str, Series], query: Query) -> Forecast:
    """From the step after the newest count of any. A hub whose counts end sooner is forecast further."""
    if query.every:
        check_divides(next(iter(hubs.values())), query.every)
    if unknown := [name for name in query.inputs if not any(folded(name) in each.inputs for each in hubs.values())]:
        stored = ", ".join(sorted({name for each in hubs.values() for name in each.inputs})) or "none"
        raise InputError(f"No past values of the input {unknown[0]!r} are stored. Those that have some: {stored}.")
    window = Window.of(hubs, query.horizon, query.every)
    parts = [_of_hub(model, series, window, query) for series in hubs.values()]
    if len(parts) == 1:
        return parts[0]
    weights = Counter[str]()
    for part in parts:
        weights.update(part.weights)
    said: dict[str, list[str]] = {}
    for name, part in zip(hubs, parts, strict=True):
        for text in part.warnings:
            said.setdefault(text, []).append(name)
    return replace(
        parts[0],
        distribution=Sums([part.distribution.parts[0] for part in parts], correlations_of(list(hubs.values()))),
        method=next(iter(weights)) if len(weights) == 1 else BLEND,
        weights={name: weight / len(parts) for name, weight in weights.items()},
        holidays=sorted({day for part in parts for day in part.holidays}),
        warnings=[
            text if len(names) == len(hubs) else f"{', '.join(names[:10])}: {text}" for text, names in said.items()
        ],
        diagnostics=None,
        effects=np.sum([part.effects for part in parts], axis=0) if query.explain else None,  # type: ignore[arg-type]
        parts=parts,
    )


def _of_hub(model: Model, series: Series, window: Window, query: Query) -> Forecast:
    frequency, fitted, steps = series.frequency, model.of(series.frequency), window.steps_of(series)
    series, warnings = _what_if(series, steps, query.inputs, fitted.inputs)
    hub = Forecaster(series, int(steps[-1]) + 1 - len(series), fitted, query.now or query.as_of)
    served, has_baseline = fitted.choice.method, len(series) >= frequency.season
    if not hub.can_blend and not (served == BASELINE and has_baseline):
        served = UNTESTED
    warnings += warnings_of(hub, series, query.as_of)
    if (method := query.method) is not None:
        if not any(method in each.methods for each in model.frequencies.values()):
            fitted.method(method)  # refuses one that is unknown or untrained
        try:
            hub.member(method)
            served = method
        except NotCovered as refusal:
            warnings.append(f"The default method answered in place of {method}: {refusal}.")
    weights = hub.weights(served)
    used, passengers = BLEND if len(weights) > 1 else next(iter(weights)), hub.blend(weights)
    diagnostics, doubts = fitted.method(used).diagnostics(hub.series)
    groups = np.zeros((len(window.labels), hub.horizon))
    groups[window.group, steps - len(series)] = series.is_open(steps)
    return Forecast(
        times=window.labels,
        distribution=Sums([Part(hub.distribution(passengers, fitted.calibration), groups)], np.ones((1, 1))),
        method=used,
        weights=weights,
        holidays=StepCalendar(series, steps).named_days(),
        warnings=warnings + doubts + (fitted.choice.warnings(served) and fitted.choice.warnings(used)),
        diagnostics=diagnostics,
        effects=effects_of(hub, passengers) @ groups.T if query.explain else None,
        is_whole=window.is_whole,
    )


def _what_if(series: Series, steps: Steps, inputs: Inputs, kept: Collection[str] | None) -> tuple[Series, list[str]]:
    overridden, warnings = dict(series.inputs), []
    for name, values in inputs.items():
        if len(values) != len(steps):
            raise InputError(f"The input {name!r} needs a value for each of the {len(steps)} steps, not {len(values)}.")
        if kept is not None and folded(name) not in kept:
            warnings.append(
                f"The input {name!r} changes nothing: training did not find that it helps, or did not see it."
            )
        elif stored := overridden.get(folded(name)):
            ends = series.starts(steps), series.starts(steps + 1)
            overridden[folded(name)] = stored.overridden(*ends, np.array(values, float))
    return replace(series, inputs=overridden) if inputs else series, warnings


def end_of(when: When) -> datetime:
    """A hub's local time. A date stands for its end."""
    moment = as_moment(when, "as_of").replace(tzinfo=None)
    return moment.replace(hour=23, minute=59, second=59) if len(str(when)) <= len("2026-02-17") else moment
