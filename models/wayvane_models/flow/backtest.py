"""Rolling-origin forecasts of the hubs of one frequency, each from what was known at its origin."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from wayvane_models.flow.blend import blend_weights
from wayvane_models.flow.calibration import Calibration, Distribution
from wayvane_models.flow.data.breaks import without_breaks
from wayvane_models.flow.data.cases import Case, cases_of
from wayvane_models.flow.data.frequency import HOUR, Floats, NotCovered
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.forecaster import Forecaster
from wayvane_models.flow.methods.xgboost import fit_booster
from wayvane_models.flow.model import BASELINE, BLEND, UNTRAINED, FrequencyModel
from wayvane_models.flow.seasons import shapes_of
from wayvane_models.training import Options

FOLDS = 3
HALF_LIFE = 2
"""Of an error's say in the intervals, in origins: calm and rough years each last a while."""
MIN_CASES = 24
"""With fewer, a blend's weights would be chance."""


@dataclass(frozen=True)
class Trial:
    case: Case
    forecaster: Forecaster

    def distribution(self, method: str = BLEND) -> Distribution:
        """As a request would be answered: what a method does not cover, the default does."""
        plan, forecaster = self.forecaster.plan, self.forecaster
        weights = {method: 1.0} if method != BLEND and self.is_covered_by(method) else plan.weights
        return forecaster.distribution(forecaster.blend(weights), plan.calibration)

    def is_covered_by(self, method: str) -> bool:
        return method == BLEND or method in self.forecaster.covering({method: 1.0})

    def error(self, method: str = BLEND) -> float:
        return float(self.case.scaled_errors(self.distribution(method).passengers).sum())


class Backtest:
    """At the start of each fold, XGBoost, the blend and the intervals are fitted anew to what came before it."""

    def __init__(self, hubs: Sequence[Series], members: Sequence[str], chronos: str | None, options: Options) -> None:
        self.hubs, self.members, self.chronos, self.seed = hubs, members, chronos, options.seed
        self.frequency = hubs[0].frequency
        self.trials: list[Trial] = []
        self.seconds = dict.fromkeys(members, 0.0)
        cases = cases_of(hubs)
        moments = sorted({case.moment for case in cases})
        refits = set(moments[:: -(-len(moments) // FOLDS) or 1])
        for number, case in enumerate(cases, 1):
            if case.moment in refits:
                refits.remove(case.moment)
                plan = self.plan(before=case.moment)
            self._try(case, plan)
            options.progress(f"Backtesting {self.frequency.name} hubs", number / len(cases))

    def plan(self, before: np.datetime64 | None = None) -> FrequencyModel:
        hubs, trials = self.hubs, self.trials
        if before is not None:
            hubs = [hub.head(hub.steps_before(before)) for hub in hubs]
            trials = [Trial(each.case.as_known(before), each.forecaster) for each in trials]
            trials = [each for each in trials if np.isfinite(each.case.actual).any()]
        hubs = [without_breaks(hub) for hub in hubs if len(hub)]
        blended = [trial for trial in trials if trial.forecaster.can_blend]
        weights = _weights(blended, self.members) if len(blended) >= MIN_CASES else {UNTRAINED: 1.0}
        if before is None and (winner := self.winner()) != BLEND:
            weights = {winner: 1.0}
        booster = fit_booster(hubs, self.seed) if "xgboost" in self.members else None
        return FrequencyModel(weights, _calibration(trials, weights), shapes_of(hubs), booster, self.chronos)

    def winner(self) -> str:
        """The blend, unless it lost to the baseline; then the Gaussian process, unless that did too."""
        errors = {name: sum(trial.error(name) for trial in self.trials) for name in (BLEND, UNTRAINED, BASELINE)}
        return next(name for name, error in errors.items() if error <= errors[BASELINE])

    def _try(self, case: Case, plan: FrequencyModel) -> None:
        forecaster = Forecaster(case.past, len(case.actual), plan)
        for name in self.members:
            began = perf_counter()
            with suppress(NotCovered):
                forecaster.member(name)
            self.seconds[name] += perf_counter() - began
        self.trials.append(Trial(case, forecaster))


def _weights(trials: Sequence[Trial], members: Sequence[str]) -> dict[str, float]:
    errors: dict[str, list[Floats]] = {name: [] for name in members if any(t.is_covered_by(name) for t in trials)}
    for trial in trials:
        case = trial.case
        # A hub that closes or opens errs hugely with every method, and must not settle the weights for the rest.
        scale = case.scale * max(1.0, float(case.scaled_errors(trial.forecaster.member(UNTRAINED)).mean()) / 2)
        for name, found in errors.items():
            found.append(np.nan_to_num(trial.forecaster.blend({name: 1.0}) - case.actual) / scale)
    return blend_weights({name: np.concatenate(found) for name, found in errors.items()})


def _calibration(trials: Sequence[Trial], weights: dict[str, float]) -> Calibration:
    if not trials:
        return Calibration()
    found = [trial.forecaster.distribution(trial.forecaster.blend(weights), Calibration()) for trial in trials]
    errors = [each.errors(trial.case.actual) for each, trial in zip(found, trials, strict=True)]
    frequency, moments = trials[0].case.past.frequency, np.array([trial.case.moment for trial in trials])
    ages = (moments[-1] - moments) / HOUR / frequency.hours / frequency.stride
    recency = np.repeat(0.5 ** (ages / HALF_LIFE), len(errors[0]))
    return Calibration.fit(np.concatenate(errors), np.concatenate([each.kinds for each in found]), recency)
