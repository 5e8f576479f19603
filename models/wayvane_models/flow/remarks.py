"""What a planner should know about a hub's forecast."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from wayvane_models.calendars import has_calendar, lacks_make_up_days
from wayvane_models.flow.data.arrays import standardised
from wayvane_models.flow.data.oddities import is_running_total
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.forecaster import Forecaster

LATE_STEPS = 3
"""A series that ends so many steps before `as_of` gets a warning."""
MAX_NAMED = 5


def warnings_of(hub: Forecaster, given: Series, as_of: datetime | None) -> Iterator[str]:
    """`given` is the series as it came, with its odd counts."""
    series, season = hub.series, hub.series.frequency.season
    recent = hub.with_inputs.tail(round(series.frequency.year) + season).known()
    if not recent.any():
        yield "The hub's newest counts are all zero: it is taken to be closed, and to stay so."
    elif len(recent) < (~series.closed).sum():
        yield f"The hub has less than one season ({season} steps) of usable history, so its pattern is a guess."
    yield from _on_counts(hub, given)
    if closed := int(series.closed.sum()):
        yield f"{closed} of a week's {season} steps have lately had no count. They count as closed, and are left out."
    yield from _on_calendars(hub)
    yield from _on_inputs(hub)
    if as_of and series.times(series.open_ahead(LATE_STEPS))[-1] < np.datetime64(as_of):
        yield "The observations end well before `as_of`, and the forecast starts where they end."


def _on_counts(hub: Forecaster, given: Series) -> Iterator[str]:
    (series, odd, is_running), season = hub.screening, given.frequency.season
    for step in odd[-MAX_NAMED:]:
        count = f"The count of {given.values[step]:,.15g} for {_named(given, step)} is set aside"
        if is_running and step == odd[-1]:
            yield f"{count}, since that period is still running."
        else:
            until = " It will count if the next one confirms it." * bool(np.isnan(series.values[step:]).all())
            yield f"{count}, as too far from what was expected.{until}"
    broken = np.flatnonzero(np.isnan(hub.with_inputs.values) & ~np.isnan(series.values))
    if len(broken := broken[broken >= len(series) - season]):
        when = " to ".join(dict.fromkeys(_named(given, step) for step in broken[[0, -1]]))
        yield f"{len(broken)} of the newest {season} steps are set aside, as a closure or a break: {when}."
    if is_running_total(given):
        yield "The counts only ever rise, as a running total does. If they are one, import each step's own count."


def _on_calendars(hub: Forecaster) -> Iterator[str]:
    series = hub.series
    if not series.calendars and series.frequency.hours < 2000:
        yield "The hub has no calendar, so the forecast knows of no holidays. Give it `calendars`, such as CN."
    for code in series.calendars:
        if not has_calendar(code):
            yield f"No holidays are known for the calendar {code!r}."
        for year in sorted({day.year for day in series.first_days(series.ahead(hub.horizon)[[0, -1]]).tolist()}):
            if series.frequency.per_day and lacks_make_up_days(code, year):
                yield f"The make-up workdays of {code} for {year} are not yet known, nor the days off in exchange."


def _on_inputs(hub: Forecaster) -> Iterator[str]:
    series = hub.series
    if series.inputs and hub.model.inputs is None:
        yield "The inputs are used untested: no training has seen them."
    if not series.inputs:
        return
    values = series.inputs_at(np.arange(len(series) + hub.horizon))
    ahead, varied = values[len(series) :][hub.is_open], np.nan_to_num(standardised(values, len(series))).any(axis=0)
    for name, column, has_varied in zip(series.inputs, ahead.T, np.asarray(varied), strict=True):
        if not has_varied:
            yield f"The input {name!r} never varied while the hub was counted, so its effect is not known."
        elif missing := int(np.isnan(column).sum()):
            yield f"The input {name!r} is missing for {missing} step(s), which have wider intervals."


def _named(series: Series, step: int) -> str:
    time = series.times(np.array([step]))[0]
    return str(time.astype("M8[m]" if series.frequency.hours < 24 else "M8[D]"))
