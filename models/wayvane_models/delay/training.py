"""Training, comparing and scoring: fit on the earlier flights, judge on the later ones, and fit again on all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

import polars as pl

from wayvane_models.core import driver
from wayvane_models.core.report import as_details
from wayvane_models.core.selection import Choice, beside_baseline, choose
from wayvane_models.delay.adjustments.calendar import CalendarEffect
from wayvane_models.delay.adjustments.forecast_weather import WeatherEffect
from wayvane_models.delay.adjustments.slips import Slips
from wayvane_models.delay.cancellations import Cancellations
from wayvane_models.delay.data.archive import Archive, Outcomes
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.counts import FOLDS, FlightCounts
from wayvane_models.delay.data.flights import LATE, Event
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.samples import SIZES, VIEWS, Sample
from wayvane_models.delay.data.training_data import TrainingData
from wayvane_models.delay.data.units import NEVER, to_datetime, to_minutes
from wayvane_models.delay.method import BASELINE, Fit, Method
from wayvane_models.delay.methods.xgboost import Xgboost
from wayvane_models.delay.model import Model
from wayvane_models.delay.network import medians
from wayvane_models.delay.report import tables
from wayvane_models.delay.settings import SETTINGS, Settings
from wayvane_models.delay.trials import losses_of, trials_of
from wayvane_models.delay.tuner import Tuner
from wayvane_models.errors import TrainingError
from wayvane_models.training import Options, Table, Trained, prefixed

MIN_ARRIVALS = 50
MIN_CASES = 300
"""With fewer to learn from, a stage is left to the prior."""
THIN_SAMPLE = 0.25
"""With a smaller share of the possible cases, the backtest shows what sampling costs."""
SECOND_SHARE = 0.4
"""Of the usual cases, for departures beside arrivals."""
ADJUSTMENT_CASES = 100_000
HALVED = "xgboost on half the sample"


def train(past: History | Archive, options: Options | None = None) -> Trained[Model]:
    """Of arrivals and of departures, as far as the flights have each."""
    first, *more = (driver.run(trainer) for trainer in _trainers(past, options or Options()))
    for second in more:
        model, errors = replace(first.model, departures=second.model), pl.concat([first.errors, second.errors])
        notes = first.notes + [f"Departures: {note}" for note in second.notes if note not in first.notes]
        first = replace(first, model=model, errors=errors, report=first.report + second.report, notes=notes)
    return first


def compare(past: History | Archive, options: Options | None = None) -> list[Table]:
    """The methods that training would try, beside the baseline."""
    trainers = _trainers(past, options or Options())
    return [table for each in trainers for table in each.report(choose(each.backtest(), BASELINE), in_full=True)]


def score(model: Model, past: History | Archive, since: datetime) -> pl.DataFrame:
    """The model's `ERRORS` at the moments from this one on."""
    archive, moment = Outcomes.of(past, model.event), to_minutes(since)
    arrivals = sum(counts.arrived(moment) for counts in archive.each(FlightCounts.of, moment))
    methods = list(dict.fromkeys([BASELINE, model.choice.method]))
    errors = beside_baseline(losses_of(trials_of(model, archive, moment, methods, arrivals)), model.choice)
    return pl.concat([errors, score(model.departures, past, since)]) if model.departures else errors


def _trainers(past: History | Archive, options: Options) -> Iterator["Trainer"]:
    """One at a time, as each holds a large sample."""
    options.check(Method.all(), SETTINGS)
    Settings.of(options)
    refusals, share = [], 1.0
    for event in ("arrival", "departure"):
        try:
            yield Trainer(past, options, event, share)
        except TrainingError as refusal:
            refusals.append(refusal)
        else:
            options = replace(options, tune=False, progress=prefixed("Departures", options.progress))
            share = SECOND_SHARE
    if len(refusals) > 1:
        raise TrainingError(" ".join(dict.fromkeys(map(str, refusals))))


class Trainer:
    subject, baseline = "Flights", BASELINE
    untested: str | None = None

    def __init__(self, past: History | Archive, options: Options, event: Event = "arrival", share: float = 1) -> None:
        """It learns from a `share` of the usual number of cases."""
        self.archive, self.options, self.settings = Outcomes.of(past, event), options, Settings.of(options)
        self.counts = counts = FlightCounts.joined(self.archive.each(FlightCounts.of))
        if counts.arrived() < MIN_ARRIVALS:
            delay = "an arr_delay" if event == "arrival" else "a dep_delay"
            raise TrainingError(f"Training {event}s needs {MIN_ARRIVALS} flights with {delay}, not {counts.arrived()}.")
        self.folds, self.through = counts.folds(), to_datetime(counts.last_news)
        if counts.first_landed > self.folds.split:
            raise TrainingError("The flights span too short a time to test later ones against earlier ones.")
        stages = [stage for stage in Stage if event == "arrival" or stage != Stage.DEPARTED]
        cases = share * self.settings.sample
        self.shares = {stage: cases * SIZES[stage] / VIEWS[stage] / counts.flights for stage in stages}
        self.data, self.is_second = TrainingData.joined(self._drawn()), share < 1
        self.tuner, self.notes = Tuner(self.settings, options, self.archive.archive.engine), list[str]()

    def backtest(self) -> pl.DataFrame:
        earlier = range(FOLDS - 1)
        model = self.tested = self._model(earlier, Choice(BASELINE, BASELINE))
        if self.shares[Stage.HOURS] < THIN_SAMPLE and not self.is_second:
            fit = self.fit_for(earlier)
            halved = Xgboost.fit(replace(fit, samples={stage: each[::2] for stage, each in fit.samples.items()}))
            model = replace(model, methods=model.methods | {HALVED: halved})
        self.options.progress("Backtesting", 0)
        split = self.folds.split
        self.trials = trials_of(model, self.archive, split, list(model.methods), self.counts.arrived(split))
        self.options.progress("Backtesting", 1)
        losses = losses_of(self.trials)
        if min(self.shares.values()) < 1:
            self.notes.append(self._on_sampling(dict(losses.group_by("method").agg(pl.sum("error")).rows())))
        return losses.filter(pl.col("method") != HALVED)

    def refit(self, choice: Choice) -> Model:
        model = self._model(range(FOLDS), choice)
        if missing := ", ".join(stage.name.lower() for stage in self.shares if stage not in model.typical):
            self.notes.append(f"Too few flights to learn these stages from, at which the prior answers: {missing}.")
        self.notes += self.tuner.notes()
        return model

    def report(self, choice: Choice, in_full: bool = False) -> list[Table]:
        first, *others = tables(self.trials, choice.method, self.tested) + self.tuner.report()
        return [first, *(others if in_full else as_details(others))]

    def fit_for(self, folds: Sequence[int]) -> Fit:
        """Of the first so many folds."""
        samples = {}
        for stage, drawn in self.data.samples.items():
            sample = drawn[self.folds.of(drawn.cases.flights) <= folds[-1]]
            if ((flights := sample.cases.flights).landed < NEVER).sum() < MIN_CASES:
                continue
            if stage == Stage.SCHEDULE:
                sample = sample.with_features(self.data.targets.held_out(flights, self.folds.of(flights), folds))
            samples[stage] = sample
        outcomes = self.data.outcomes[folds].sum(axis=0)
        return Fit(samples, outcomes, self.settings, self.options, self.tuner.engine, self.tuner)

    def _model(self, folds: Sequence[int], choice: Choice) -> Model:
        fit, seed = self.fit_for(folds), self.options.seed
        methods = [each for each in Method.tried(self.options.methods) if fit.samples or each.always_tried]
        before_pushback = {stage: sample for stage, sample in fit.samples.items() if stage < Stage.DEPARTED}
        model = Model(
            choice=choice,
            methods={method.name: method.fit(fit) for method in methods},
            cuts=self.settings.cuts,
            encoding=self.data.targets.encoding(folds),
            cancellations={stage: Cancellations.fit(sample, seed) for stage, sample in before_pushback.items()},
            typical={stage: _medians(sample) for stage, sample in fit.samples.items()},
            event=self.archive.event,
            through=self.counts.last_news,
        )
        return _with_adjustments(model, before_pushback, seed)

    def _drawn(self) -> Iterator[TrainingData]:
        work = partial(TrainingData.of, self.shares, self.folds, self.settings.cuts, self.options.seed)
        for done, data in enumerate(self.archive.each(work), 1):
            self.options.progress("Describing past flights", done / len(self.archive.archive.chunks))
            yield data

    def _on_sampling(self, loss: dict[str, float]) -> str:
        cases = sum(map(len, self.data.samples.values()))
        note = f"Fitted on a sample: {cases:,} cases drawn from {self.counts.flights:,} flights."
        if HALVED not in loss or not loss[BASELINE]:
            return note
        whole, half = (1 - loss[method] / loss[BASELINE] for method in (Xgboost.name, HALVED))
        return f"{note} Over all leads, its skill is {whole:.4f}, and that of half the sample {half:.4f}."


def _with_adjustments(model: Model, samples: dict[Stage, Sample], seed: int) -> Model:
    """Each learns what the default method leaves unexplained."""
    weather, calendar = {}, model.calendar
    for stage, whole in samples.items():
        sample = whole.thinned(ADJUSTMENT_CASES)
        curves = model.methods[Xgboost.name].curves(stage, features := sample.features)
        if stage == Stage.SCHEDULE:
            flights, arrived = sample.cases.flights, sample.cases.flights.landed < NEVER
            calendar = CalendarEffect.fit(flights[arrived], curves.chances([LATE])[arrived, 0])
            curves = curves.shifted(calendar.of_season(flights) + calendar.of_holidays(flights))
        if effect := WeatherEffect.fit(sample, curves, model.cancellations[stage].chances(features), seed):
            weather[stage] = effect
    slips = Slips.fit(samples[Stage.HOURS].cases) if Stage.HOURS in samples else model.slips
    return replace(model, weather=weather, calendar=calendar, slips=slips)


def _medians(sample: Sample) -> dict[str, float]:
    return dict(zip(sample.names, medians(sample.thinned(20_000).features.matrix).tolist(), strict=True))
