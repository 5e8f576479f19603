"""The trained methods of one artifact, and their forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wayvane_models.core.features import Features
from wayvane_models.core.model import Fitted
from wayvane_models.core.persistence import Saveable
from wayvane_models.delay.adjustments.calendar import CalendarEffect
from wayvane_models.delay.adjustments.forecast_weather import WeatherEffect, has_outlook
from wayvane_models.delay.adjustments.slips import Slips, is_announced
from wayvane_models.delay.cancellations import Cancellations
from wayvane_models.delay.curves import Curves
from wayvane_models.delay.data.cases import Cases, Stage
from wayvane_models.delay.data.flights import Event
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import NEVER, Floats, Ints, RecordArray
from wayvane_models.delay.features.describe import features_of
from wayvane_models.delay.features.outlook import outlook_of
from wayvane_models.delay.features.target_encoding import TargetEncoding
from wayvane_models.delay.forecasts import (
    ANNOUNCED_BIT,
    FORECAST,
    FORECAST_BIT,
    WEATHER_BIT,
    note_information,
    read_off,
)
from wayvane_models.delay.method import BASELINE, Method
from wayvane_models.errors import InputError


class Step(NamedTuple):
    topic: str
    curves: Curves
    cancellation: Floats
    information: Ints | int = 0


@dataclass(frozen=True)
class Model(Fitted, Saveable):
    task = "delay"
    method_type = Method

    methods: dict[str, Method]
    cuts: Ints
    encoding: TargetEncoding
    cancellations: dict[Stage, Cancellations]
    typical: dict[Stage, dict[str, float]]
    """Each feature's median, for the stages that training had enough cases of. The prior answers at the others."""
    event: Event = "arrival"
    through: int = -NEVER
    """The last moment that training saw."""
    weather: dict[Stage, WeatherEffect] = field(default_factory=dict)
    calendar: CalendarEffect = field(default_factory=CalendarEffect)
    slips: Slips = field(default_factory=Slips)
    departures: "Model | None" = None
    """Beside a model of arrivals."""

    def of_event(self, event: Event | None) -> "Model":
        """By default arrivals, if training had any."""
        if model := self if event in (None, self.event) else self.departures if event == "departure" else None:
            return model
        other = "an arr_delay" if event == "arrival" else "a dep_delay"
        raise InputError(f"The model grades only the {self.event}. Train it again, on flights with {other}.")

    @cached_property
    def labels(self) -> list[str]:
        cuts = self.cuts.tolist()
        between = (f"{low}-{high - 1} min" for low, high in pairwise(cuts))
        return [f"under {cuts[0]} min", *between, f"{cuts[-1]} min or more"]

    def covers(self, method: str, stage: Stage) -> bool:
        return method != BASELINE and stage in self.typical

    def features(self, history: History, stage: Stage, cases: Cases) -> Features:
        features = features_of(history, stage, cases)
        return features | self.encoding.describe(cases.flights) if stage == Stage.SCHEDULE else features

    def forecast(
        self, history: History, cases: Cases, method: str, over: Floats | None = None, *, is_plain: bool = False
    ) -> RecordArray:
        """Of `FORECAST`. In `over`, a row for each case, each delay gives way to its chance.

        A plain forecast, as the baseline of a backtest is, takes no notice of announcements.
        """
        forecasts, over = np.zeros(len(cases), FORECAST), np.empty((len(cases), 0)) if over is None else over
        for stage, rows, batch in cases.batches():
            flights, views = batch.flights.records, batch.views.records
            if informed := self.covers(method, stage):
                features = self.features(history, stage, batch)
                *_, (_, curves, cancellation, used) = self.steps(history, stage, batch, features, method)
                forecasts["information"][rows] = used
                note_information(views, features.matrix, rows, forecasts)
            else:
                prior, nothing = self.method(BASELINE), Features((), np.empty((len(rows), 0), np.float32))
                curves, cancellation = prior.curves(stage, nothing), np.full(len(rows), prior.cancelled)
                forecasts["fell_back"][rows] = method != BASELINE
            forecasts["cancellation"][rows] = cancellation * (stage != Stage.DEPARTED)
            if is_plain or not len(told := is_announced(batch).nonzero()[0]):
                read_off(curves, self.cuts, flights, views, informed, rows, forecasts, over)
                continue
            rest = np.setdiff1d(np.arange(len(rows)), told)
            read_off(curves.rows(rest), self.cuts, flights[rest], views[rest], informed, rows[rest], forecasts, over)
            curves, cancellation = self.slips.applied(self.event, batch[told], curves.rows(told), cancellation[told])
            read_off(curves, self.cuts, flights[told], views[told], True, rows[told], forecasts, over)
            forecasts["cancellation"][rows[told]] = cancellation
            forecasts["information"][rows[told]] |= ANNOUNCED_BIT
        return RecordArray(forecasts)

    def steps(self, history: History, stage: Stage, cases: Cases, features: Features, method: str) -> Iterator[Step]:
        """The method's own forecast, and then that with each adjustment that applies."""
        curves, cancellations = self.methods[method].curves(stage, features), self.cancellations.get(stage)
        cancellation = cancellations.chances(features) if cancellations else np.zeros(len(cases))
        yield Step("", curves, cancellation)
        if stage == Stage.SCHEDULE and self.calendar.seasons:
            yield Step("season", curves := curves.shifted(self.calendar.of_season(cases.flights)), cancellation)
            yield Step("holiday", curves := curves.shifted(self.calendar.of_holidays(cases.flights)), cancellation)
        if stage in self.weather and len(history.forecasts.conditions):
            ahead = outlook_of(history, cases)
            adjusted = self.weather[stage].applied(ahead, cases, curves, cancellation)
            yield Step("forecast", *adjusted, has_outlook(ahead) * (FORECAST_BIT | WEATHER_BIT))
