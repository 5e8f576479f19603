"""Hubs' forecasts, with what a planner should know about them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from wayvane_models.calendars import has_calendar
from wayvane_models.core.frames import Frame, When, as_moment, given_back, remarks
from wayvane_models.errors import InputError
from wayvane_models.flow.calibration import Distribution
from wayvane_models.flow.data.calendar import NamedDay
from wayvane_models.flow.data.frequency import Times
from wayvane_models.flow.data.history import History
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.forecaster import Forecaster
from wayvane_models.flow.method import BASELINE, BLEND, UNTESTED, NotCovered
from wayvane_models.flow.model import Model

LATE_STEPS = 3
"""A series that ends so many steps before `as_of` gets a warning."""


@dataclass(frozen=True)
class Forecast:
    times: Times
    distribution: Distribution
    method: str
    weights: dict[str, float]
    holidays: list[NamedDay]
    warnings: list[str]
    diagnostics: dict[str, Any] | None

    def table(self, levels: Sequence[float]) -> pl.DataFrame:
        bounds = {
            f"{side}_{level:g}": bound
            for level in levels
            for side, bound in zip(("low", "high"), self.distribution.interval(level), strict=True)
        }
        points = pl.DataFrame({"timestamp": self.times, "passengers": self.distribution.passengers} | bounds)
        return points.with_columns(remarks(self.method, self.warnings))


def forecast(
    model: Model,
    history: History,
    horizon: int | None = None,
    *,
    hubs: str | Sequence[str] | None = None,
    as_of: When | None = None,
    levels: Sequence[float] = (80, 95),
    method: str | None = None,
) -> Frame:
    """A row for each hub and step. Of all hubs, one that cannot be forecast has a row that says why."""
    table = forecast_table(model, history, horizon, hubs, end_of(as_of) if as_of else None, levels, method)
    return given_back(history.zoned(table), history.is_pandas)


def forecast_table(
    model: Model,
    history: History,
    horizon: int | None,
    hubs: str | Sequence[str] | None,
    as_of: datetime | None,
    levels: Sequence[float],
    method: str | None,
) -> pl.DataFrame:
    tables, refusals = [], []
    for hub in history.hubs if hubs is None else [hubs] if isinstance(hubs, str) else hubs:
        try:
            series = history.series(hub, as_of)
        except InputError as error:
            if hubs is not None:
                raise
            refusals.append(pl.DataFrame({"hub": hub, "warnings": str(error)}))
        else:
            table = predict(model, series, horizon, method, as_of).table(levels)
            tables.append(table.select(pl.lit(hub).alias("hub"), pl.all()))
    if not tables:
        raise InputError(refusals[0]["warnings"][0] if refusals else "The history has no counts.")
    return pl.concat(tables + refusals, how="diagonal")


def predict(
    model: Model, series: Series, horizon: int | None = None, method: str | None = None, as_of: datetime | None = None
) -> Forecast:
    frequency, fitted = series.frequency, model.of(series.frequency)
    horizon = frequency.horizon if horizon is None else horizon
    if horizon < 1:
        raise InputError(f"The horizon must be 1 or more, not {horizon}.")
    if horizon > frequency.longest_horizon:
        raise InputError(f"The horizon of a {frequency.name} series is at most {frequency.longest_horizon} steps.")
    forecaster, served = Forecaster(series, horizon, fitted), fitted.choice.method
    has_baseline = len(series) >= frequency.season
    if not forecaster.can_blend and not (served == BASELINE and has_baseline):
        served = UNTESTED
    warnings = list(_warnings(forecaster, as_of))
    if method is not None:
        if not any(method in each.methods for each in model.frequencies.values()):
            fitted.method(method)  # refuses one that is unknown or untrained
        try:
            forecaster.member(method)
            served = method
        except NotCovered as refusal:
            warnings.append(f"The default method answered in place of {method}: {refusal}.")
    weights = forecaster.weights(served)
    used = BLEND if len(weights) > 1 else next(iter(weights))
    diagnostics, doubts = fitted.method(used).diagnostics(series)
    return Forecast(
        times=series.times(series.ahead(horizon)),
        distribution=forecaster.distribution(forecaster.blend(weights), fitted.calibration),
        method=used,
        weights=weights,
        holidays=forecaster.calendar.named_days(),
        warnings=warnings + doubts + (fitted.choice.warnings(served) and fitted.choice.warnings(used)),
        diagnostics=diagnostics,
    )


def end_of(when: When) -> datetime:
    """A hub's local time. A date stands for its end."""
    moment = as_moment(when, "as_of").replace(tzinfo=None)
    return moment.replace(hour=23, minute=59, second=59) if len(str(when)) <= len("2026-02-17") else moment


def _warnings(forecaster: Forecaster, as_of: datetime | None) -> Iterator[str]:
    series, season = forecaster.series, forecaster.series.frequency.season
    recent = forecaster.unbroken.tail(round(series.frequency.year) + season).known()
    if not recent.any():
        yield "The hub's newest counts are all zero: it is taken to be closed, and to stay so."
    elif len(recent) < season:
        yield f"The hub has less than one season ({season} steps) of usable history, so its pattern is a guess."
    if set_aside := int(np.isnan(forecaster.unbroken.values[-season:]).sum() - np.isnan(series.values[-season:]).sum()):
        yield f"{set_aside} of the newest {season} steps are set aside, as a closure or a break."
    for code in series.calendars:
        if not has_calendar(code):
            yield f"No holidays are known for the calendar {code!r}."
    if as_of and series.times(series.ahead(LATE_STEPS))[-1] < np.datetime64(as_of):
        yield "The observations end well before `as_of`, and the forecast starts where they end."
