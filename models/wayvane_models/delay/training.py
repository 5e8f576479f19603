"""Fit on the earlier flights, judge on the later ones, and fit again on all."""

from dataclasses import replace

import numpy as np

from wayvane_models.delay import boosted, forest
from wayvane_models.delay.backtest import Trial, errors, report
from wayvane_models.delay.cancellations import Cancellations
from wayvane_models.delay.cases import Stage
from wayvane_models.delay.habits import Habits, HeldOutHabits
from wayvane_models.delay.history import History
from wayvane_models.delay.model import FOREST, METHODS, PRIOR, XGBOOST, DelayModel, Learner
from wayvane_models.delay.network import medians
from wayvane_models.delay.prior import Prior
from wayvane_models.delay.samples import Sample, table
from wayvane_models.delay.settings import Settings
from wayvane_models.delay.units import DAY, NEVER, to_datetime
from wayvane_models.training import Options, Table, Trained, TrainingError, as_details

FEWEST_ARRIVALS = 50
FEWEST_CASES = 300
"""With fewer to learn from, a stage is left to the prior."""
TEST_SHARE, LONGEST_TEST = 0.25, 90 * DAY


def train(history: History, options: Options) -> Trained[DelayModel]:
    study = Study(history, options)
    tested, trials = study.backtest()
    model = replace(study.fit(NEVER - 1), default=tested.default)
    notes = study.notes
    if missing := [stage.name.lower() for stage in Stage if stage not in model.typical]:
        notes.append(f"Too few flights to learn these stages from, at which the prior answers: {', '.join(missing)}.")
    elif model.default == PRIOR:
        notes.append("No method beat the prior in the backtest, so it is served. More history should change that.")
    through = to_datetime(history.flights.settled[history.flights.settled < NEVER].max())
    tables = report(trials, model.default, model.labels)
    tables[1:] = as_details(tables[1:])
    return Trained(model, model.default, through, errors(trials, model.default), tables, notes)


def compare(history: History, options: Options) -> list[Table]:
    model, trials = Study(history, options).backtest()
    return report(trials, model.default, model.labels)


class Study:
    """The training cases, drawn once, and whatever tuning found on the earlier of them."""

    def __init__(self, history: History, options: Options) -> None:
        self.history, self.options, self.settings = history, options, Settings.of(options)
        if unknown := sorted(set(options.methods) - set(METHODS)):
            raise TrainingError(f"There is no method {unknown[0]!r}. The methods are: {', '.join(METHODS)}.")
        arrived = history.flights.due[history.flights.landed < NEVER]
        if len(arrived) < FEWEST_ARRIVALS:
            raise TrainingError(f"Training needs {FEWEST_ARRIVALS} flights with an arr_delay, not {len(arrived)}.")
        self.split = int(max(np.quantile(arrived, 1 - TEST_SHARE), arrived.max() - LONGEST_TEST))
        if not (history.flights.landed <= self.split).any():
            raise TrainingError("The flights span too short a time to test later ones against earlier ones.")
        self.samples = {}
        for stage in Stage:
            self.samples[stage] = Sample.draw(history, stage, options.seed)
            options.progress("Describing past flights", (stage + 1) / len(Stage))
        self.recipes: dict[Stage, boosted.Recipe] = {}
        self.shape: forest.Shape | None = None
        self.notes: list[str] = []

    def backtest(self) -> tuple[DelayModel, list[Trial]]:
        """The model fitted before the split, with the winner as its default, and its trials."""
        model = self.fit(self.split)
        trials = Trial.run(model, self.history, self.split, list(model.learners))
        winner = min([PRIOR, *model.learners], key=lambda method: sum(trial.errors(method).sum() for trial in trials))
        self.options.progress("Backtesting", 1)
        return replace(model, default=winner), trials

    def fit(self, until: int) -> DelayModel:
        """On the flights whose outcome was known by then."""
        seed, cuts = self.options.seed, self.settings.cuts
        flights = self.history.flights[self.history.flights.settled <= until]
        samples = {stage: sample[sample.cases.flights.settled <= until] for stage, sample in self.samples.items()}
        samples = {s: x for s, x in samples.items() if (x.cases.flights.landed < NEVER).sum() >= FEWEST_CASES}
        if schedule := samples.get(Stage.SCHEDULE):
            samples[Stage.SCHEDULE] = schedule.with_features(HeldOutHabits(flights).describe(schedule.cases.flights))
        prior = Prior.fit(flights, cuts)
        learners: dict[str, Learner] = {}
        recipes = {stage: self._recipe(stage, sample) for stage, sample in samples.items()}
        learners[XGBOOST] = boosted.Boosted.fit(samples, recipes, self.options)
        if samples and FOREST in self.options.methods:
            learners[FOREST] = forest.Forest.fit(samples, self._shape(samples), prior, cuts, seed)
        cancellations = {
            stage: Cancellations.fit(sample, seed) for stage, sample in samples.items() if stage < Stage.DEPARTED
        }
        typical = {stage: _medians(sample) for stage, sample in samples.items()}
        return DelayModel(cuts, PRIOR, prior, Habits.learn(flights), learners, cancellations, typical)

    def _recipe(self, stage: Stage, sample: Sample) -> boosted.Recipe:
        if self.options.tune and stage not in self.recipes:
            found = self.recipes[stage] = boosted.tune(stage, sample, self.settings, self.options)
            self.notes.append(
                f"xgboost ({stage.name.lower()}) after tuning: max_depth {found.depth}, eta {found.rate:.3f}, "
                f"min_child_weight {found.leaf:.1f}, colsample_bynode {found.columns:.2f}."
            )
        return self.recipes.get(stage, boosted.RECIPES[stage])

    def _shape(self, samples: dict[Stage, Sample]) -> forest.Shape:
        if self.shape is None:
            self.shape = forest.tune(samples, self.settings, self.options)
            found = ", ".join(f"{name} {value}" for name, value in self.shape.items())
            self.notes.append(f"random-forest after tuning: {found}.")
        return self.shape


def _medians(sample: Sample) -> dict[str, float]:
    features = sample.thinned(20_000).features
    return dict(zip(features, medians(table(features, features)).tolist(), strict=True))
