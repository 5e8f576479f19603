"""Fit on the earlier flights, judge on the later ones, and fit again on all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from wayvane_models.delay.backtest import Trial, errors, report, trials_of
from wayvane_models.delay.cancellations import Cancellations
from wayvane_models.delay.data.archive import Archive, as_archive
from wayvane_models.delay.data.cases import Stage
from wayvane_models.delay.data.counts import FOLDS, FlightCounts
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.samples import SIZES, VIEWS, Sample
from wayvane_models.delay.data.training_data import TrainingData
from wayvane_models.delay.data.units import NEVER, to_datetime
from wayvane_models.delay.methods import random_forest as forest
from wayvane_models.delay.methods import xgboost as boosted
from wayvane_models.delay.methods.prior import Prior
from wayvane_models.delay.model import FOREST, METHODS, PRIOR, XGBOOST, DelayModel, Method
from wayvane_models.delay.network import medians
from wayvane_models.delay.settings import Settings
from wayvane_models.delay.tuner import Tuner
from wayvane_models.training import Options, Table, Trained, TrainingError, as_details

MIN_ARRIVALS = 50
MIN_CASES = 300
"""With fewer to learn from, a stage is left to the prior."""
THIN_SAMPLE = 0.25
"""With a smaller share of the possible cases, the backtest shows what sampling costs."""
HALVED = "xgboost on half the sample"


def train(past: History | Archive, options: Options) -> Trained[DelayModel]:
    trainer = Trainer(past, options)
    tested, trials = trainer.backtest()
    model = replace(trainer.fit(range(FOLDS)), default=tested.default)
    notes = trainer.notes
    if missing := [stage.name.lower() for stage in Stage if stage not in model.typical]:
        notes.append(f"Too few flights to learn these stages from, at which the prior answers: {', '.join(missing)}.")
    elif model.default == PRIOR:
        notes.append("No method beat the prior in the backtest, so it is served. More history should change that.")
    tables = report(trials, model.default, model.labels)
    tables[1:] = as_details(tables[1:])
    through = to_datetime(trainer.counts.last_news)
    return Trained(model, model.default, through, errors(trials, model.default), tables, notes)


def compare(past: History | Archive, options: Options) -> list[Table]:
    model, trials = Trainer(past, options).backtest()
    return report(trials, model.default, model.labels)


class Trainer:
    """The training cases, drawn once, and whatever tuning found on the earlier of them."""

    def __init__(self, past: History | Archive, options: Options) -> None:
        self.archive, self.options, self.settings = as_archive(past), options, Settings.of(options)
        options.check_methods(METHODS)
        self.counts = counts = FlightCounts.joined(self.archive.each(FlightCounts.of))
        if counts.arrived() < MIN_ARRIVALS:
            raise TrainingError(f"Training needs {MIN_ARRIVALS} flights with an arr_delay, not {counts.arrived()}.")
        self.folds = counts.folds()
        if counts.first_landed > self.folds.split:
            raise TrainingError("The flights span too short a time to test later ones against earlier ones.")
        self.shares = {stage: self.settings.sample * SIZES[stage] / VIEWS[stage] / counts.flights for stage in Stage}
        self.data = TrainingData.joined(self._data())
        self.tuner = Tuner(self.settings, options, self.archive.engine)
        self.tuned: dict[Stage, boosted.BoostParams] = {}
        self.shape: forest.ForestParams | None = None
        self.notes: list[str] = []

    def backtest(self) -> tuple[DelayModel, list[Trial]]:
        """The model fitted before the split, with the winner as its default, and its trials."""
        earlier = range(FOLDS - 1)
        tried = model = self.fit(earlier)
        if self.shares[Stage.HOURS] < THIN_SAMPLE:
            halves = {stage: sample[::2] for stage, sample in self.samples(earlier).items()}
            tried = replace(model, learners=model.learners | {HALVED: self._boosted(halves)})
        self.options.progress("Backtesting", 0)
        split = self.folds.split
        trials = trials_of(tried, self.archive, split, list(tried.learners), self.counts.arrived(split))
        self.options.progress("Backtesting", 1)
        loss = {method: sum(trial.errors(method).sum() for trial in trials) for method in (PRIOR, *tried.learners)}
        if min(self.shares.values()) < 1:
            self.notes.append(self._on_sampling(loss))
        return replace(model, default=min([PRIOR, *model.learners], key=loss.__getitem__)), trials

    def fit(self, folds: Sequence[int]) -> DelayModel:
        seed, cuts, samples = self.options.seed, self.settings.cuts, self.samples(folds)
        prior = Prior.of(self.data.outcomes[folds].sum(axis=0), cuts)
        learners: dict[str, Method] = {XGBOOST: self._boosted(samples)}
        if samples and FOREST in self.options.methods:
            learners[FOREST] = forest.Forest.fit(samples, self._shape(samples), prior, cuts, seed)
        cancellations = {
            stage: Cancellations.fit(sample, seed) for stage, sample in samples.items() if stage < Stage.DEPARTED
        }
        typical = {stage: _medians(sample) for stage, sample in samples.items()}
        return DelayModel(cuts, PRIOR, prior, self.data.encoding.encoding(folds), learners, cancellations, typical)

    def samples(self, folds: Sequence[int]) -> dict[Stage, Sample]:
        """Of the first so many folds, at the stages that have enough."""
        samples = {s: x[self.folds.of(x.cases.flights) <= folds[-1]] for s, x in self.data.samples.items()}
        samples = {s: x for s, x in samples.items() if (x.cases.flights.landed < NEVER).sum() >= MIN_CASES}
        if schedule := samples.get(Stage.SCHEDULE):
            flights = schedule.cases.flights
            encoding = self.data.encoding.held_out(flights, self.folds.of(flights), folds)
            samples[Stage.SCHEDULE] = schedule.with_features(encoding)
        return samples

    def _data(self) -> Iterator[TrainingData]:
        work = partial(TrainingData.of, self.shares, self.folds, self.settings.cuts, self.options.seed)
        for done, data in enumerate(self.archive.each(work), 1):
            self.options.progress("Describing past flights", done / len(self.archive.chunks))
            yield data

    def _boosted(self, samples: dict[Stage, Sample]) -> boosted.Boosted:
        for stage, sample in samples.items():
            if self.options.tune and stage not in self.tuned:
                found = self.tuned[stage] = self.tuner.params_(stage, sample)
                self.notes.append(
                    f"xgboost ({stage.name.lower()}) after tuning: max_depth {found.depth}, eta {found.rate:.3f}, "
                    f"min_child_weight {found.leaf:.1f}, colsample_bynode {found.columns:.2f}."
                )
        return boosted.Boosted.fit(samples, boosted.BOOST_PARAMS | self.tuned, self.options, self.archive.engine)

    def _shape(self, samples: dict[Stage, Sample]) -> forest.ForestParams:
        if self.shape is None:
            self.shape = self.tuner.shape(samples)
            found = ", ".join(f"{name} {value}" for name, value in self.shape.items())
            self.notes.append(f"random-forest after tuning: {found}.")
        return self.shape

    def _on_sampling(self, loss: dict[str, float]) -> str:
        cases = sum(map(len, self.data.samples.values()))
        note = f"Fitted on a sample: {cases:,} cases drawn from {self.counts.flights:,} flights."
        if HALVED not in loss or not loss[PRIOR]:
            return note
        whole, half = (1 - loss[method] / loss[PRIOR] for method in (XGBOOST, HALVED))
        return f"{note} Over all leads, its skill is {whole:.4f}, and that of half the sample {half:.4f}."


def _medians(sample: Sample) -> dict[str, float]:
    return dict(zip(sample.names, medians(sample.thinned(20_000).features.matrix).tolist(), strict=True))
