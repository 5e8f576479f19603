"""`chronos`: Amazon's pretrained Chronos-2, with the days off as covariates. It needs the `chronos` extra."""

from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wayvane_models.flow.data.calendar import StepCalendar
from wayvane_models.flow.data.frequency import DAILY, HOURLY, MONTHLY, WEEKLY, Floats, Frequency
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.method import Method, NotCovered
from wayvane_models.processes import Subprocess, cores
from wayvane_models.training import Options

if TYPE_CHECKING:
    from wayvane_models.flow.forecaster import Forecaster

PUBLISHED = "amazon/chronos-2"
CONTEXT = {HOURLY: 8 * 168, DAILY: 3 * 365, WEEKLY: 6 * 52, MONTHLY: 30 * 12}


def is_installed() -> bool:
    return find_spec("chronos") is not None


@dataclass(frozen=True)
class Chronos(Method):
    name = extra = "chronos"
    needs_training = True

    source: str
    """A name on Hugging Face, or a folder."""

    @classmethod
    def is_tried(cls, frequency: Frequency, options: Options) -> bool:
        is_wanted = is_installed() or cls.name in (*options.methods, *options.settings)
        return is_wanted and options.settings.get(cls.name) != "off"

    @classmethod
    def fit(cls, hubs: Sequence[Series], options: Options) -> Self:
        """It learns nothing, but must show that it can be loaded."""
        source = str(options.settings.get(cls.name, PUBLISHED))
        _forecast(source, hubs[0], 1)
        return cls(str(Path(source).resolve()) if Path(source).is_dir() else source)

    def forecast(self, hub: "Forecaster") -> Floats:
        return _forecast(self.source, hub.unbroken, hub.horizon)


def _forecast(source: str, series: Series, horizon: int) -> Floats:
    if not is_installed():
        raise NotCovered("the `chronos` extra is not installed")
    series = series.tail(CONTEXT[series.frequency.like])
    covariates = {}
    if series.calendars and not series.frequency.months:
        step_calendar = StepCalendar(series, np.arange(len(series) + horizon))
        for code, calendar in zip(series.calendars, step_calendar.calendars, strict=True):
            covariates[code] = step_calendar.share(calendar.holiday) - step_calendar.share(calendar.make_up)
    try:
        return _PROCESS.call(_median, source, series.values, covariates, horizon)
    except BrokenProcessPool as error:
        raise NotCovered("its process died") from error


_PROCESS = Subprocess()
"""The network stays loaded in it."""


@cache
def _pipeline(source: str) -> Any:
    """The network, or why it cannot be had. A failure is remembered too, since a download can take long to fail."""
    import torch
    from chronos import Chronos2Pipeline

    torch.set_num_threads(cores())
    try:
        return Chronos2Pipeline.from_pretrained(source, device_map="cpu")
    except Exception as error:  # the hub, the disk and the loader each have their own
        return f"{source!r} could not be loaded ({str(error).splitlines()[0]})"


def _median(source: str, values: Floats, covariates: dict[str, Floats], horizon: int) -> Floats:
    pipeline = _pipeline(source)
    if isinstance(pipeline, str):
        raise NotCovered(pipeline)
    inputs = {
        "target": values,
        "past_covariates": {name: column[: len(values)] for name, column in covariates.items()},
        "future_covariates": {name: column[len(values) :] for name, column in covariates.items()},
    }
    quantiles, _ = pipeline.predict_quantiles([inputs], horizon, quantile_levels=[0.5])
    return quantiles[0].numpy().ravel().astype(float)
