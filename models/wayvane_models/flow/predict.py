"""One hub's forecast, with what a planner should know about it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wayvane_models.calendars import has_calendar
from wayvane_models.flow.calibration import Distribution
from wayvane_models.flow.data.calendar import NamedDay
from wayvane_models.flow.data.frequency import FlowError, NotCovered, Times
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.forecaster import GREY_CURVES, Forecaster
from wayvane_models.flow.methods.gm11 import Grey, relative_error
from wayvane_models.flow.model import BLEND, FrequencyModel, name_of


@dataclass(frozen=True)
class Forecast:
    times: Times
    distribution: Distribution
    method: str
    weights: dict[str, float]
    holidays: list[NamedDay]
    warnings: list[str]
    grey: Grey | None = None
    in_sample_error: float | None = None


def forecast(
    series: Series, horizon: int | None = None, plan: FrequencyModel | None = None, method: str | None = None
) -> Forecast:
    """Without a plan, the forecast needs no training."""
    frequency, plan = series.frequency, plan or FrequencyModel()
    horizon = horizon or frequency.horizon
    if horizon > frequency.longest_horizon:
        raise FlowError(f"The horizon of a {frequency.name} series is at most {frequency.longest_horizon} steps.")
    forecaster = Forecaster(series, horizon, plan)
    weights, warnings = plan.weights, list(_warnings(forecaster))
    if method not in (None, BLEND):
        try:
            forecaster.member(method)
            weights = {method: 1.0}
        except NotCovered as refusal:
            warnings.append(f"The default method answered in place of {method}: {refusal}.")
    weights = forecaster.covering(weights)
    method, grey, in_sample_error = name_of(weights), None, None
    if method in GREY_CURVES:
        grey = Grey.fit(series)
        in_sample_error = relative_error(GREY_CURVES[method](grey, 0), grey.values)
        if not grey.is_smooth():
            warnings.append("The series fails GM(1,1)'s smoothness checks, so a grey model does not suit it.")
    distribution = forecaster.distribution(forecaster.blend(weights), plan.calibration)
    times, holidays = series.times(series.ahead(horizon)), forecaster.step_calendar.named_days()
    return Forecast(times, distribution, method, weights, holidays, warnings, grey, in_sample_error)


def _warnings(forecaster: Forecaster) -> Iterator[str]:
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
