"""Rolling-origin forecasts of the hubs of one frequency, each from what was known at its origin."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from time import perf_counter

import numpy as np

from wayvane_models.core.selection import Choice
from wayvane_models.flow.calibration import Calibration, Distribution, fitted_persistence
from wayvane_models.flow.data.breaks import without_breaks
from wayvane_models.flow.data.cases import ORIGINS, Case, cases_of
from wayvane_models.flow.data.frequency import HOUR, Floats
from wayvane_models.flow.data.oddities import screened
from wayvane_models.flow.data.series import Series
from wayvane_models.flow.forecaster import Forecaster
from wayvane_models.flow.input_test import InputTest
from wayvane_models.flow.method import BASELINE, BLEND, UNTESTED, Method, NotCovered
from wayvane_models.flow.methods.blend import Blend
from wayvane_models.flow.model import FrequencyModel
from wayvane_models.training import Options

FOLDS = 3
HALF_LIFE = 2
"""Of an error's weight in the intervals, in origins: calm and rough years each last a while."""
MIN_CASES = 8
"""With fewer, a blend's weights would be chance."""


@dataclass(frozen=True)
class Trial:
    case: Case
    forecaster: Forecaster

    def distribution(self, method: str) -> Distribution:
        forecaster = self.forecaster
        return forecaster.distribution(forecaster.blend(forecaster.weights(method)), forecaster.model.calibration)

    def is_covered_by(self, method: str) -> bool:
        return method == BLEND or method in self.forecaster.weights(method)

    def error(self, method: str) -> float:
        return float(self.case.scaled_errors(self.forecast(method)).sum())

    def forecast(self, method: str) -> Floats:
        """As the method would be served: where it has no forecast, the Gaussian process answers."""
        return self.forecaster.blend(self.forecaster.weights(method))


class RollingTest:
    """The methods are fitted anew at each fold, and the blend and the intervals at each origin, to what came before."""

    def __init__(self, hubs: Sequence[Series], methods: Sequence[type[Method]], options: Options) -> None:
        self.hubs, self.frequency, self.options, every = hubs, hubs[0].frequency, options, cases_of(hubs)
        self.inputs = InputTest.of(every, options.progress)
        self.members = [method for method in methods if method is not Blend]
        self.trials: list[Trial] = []
        self.seconds = {method.name: 0.0 for method in self.members}
        self.refusals: dict[str, str] = {}
        """Why methods could not be fitted, the last time."""
        origins = [list(cases) for _, cases in groupby(every, lambda case: case.moment)]
        for number, cases in enumerate(origins):
            moment = cases[0].moment
            has_leapt = moment - origins[number - 1][0].moment > ORIGINS * self.frequency.stride * self.frequency.step
            if number % -(-len(origins) // FOLDS) == 0 or has_leapt:
                fitted = self._fitted([hub.head(hub.steps_before(moment)) for hub in hubs])
            known = [replace(each, case=each.case.as_known(moment)) for each in self.trials]
            known = [each for each in known if np.isfinite(each.case.actual).any()]
            model = self._model(fitted, known, Choice(BLEND, BASELINE))
            self.trials += [self._trial(case, model) for case in cases]
            options.progress(f"Backtesting {self.frequency.name} hubs", (number + 1) / len(origins))

    @property
    def methods(self) -> list[str]:
        """Those that have forecasts of their own. The blend, which is the steadiest, comes first."""
        members = [each.name for each in self.members if any(trial.is_covered_by(each.name) for trial in self.trials)]
        blended = any(trial.forecaster.weights(BLEND) != {UNTESTED: 1} for trial in self.trials)
        return [BLEND] * blended + members

    def refit(self, choice: Choice) -> FrequencyModel:
        model = self._model(self._fitted(self.hubs), self.trials, choice)
        served = model.method(BLEND).weights if choice.method == BLEND else {choice.method: 1.0}
        forecasts = [
            each.forecaster.distribution(each.forecaster.blend(served), model.calibration) for each in self.trials
        ]
        persistence = fitted_persistence(forecasts, [each.case.actual for each in self.trials])
        return replace(model, calibration=replace(model.calibration, persistence=persistence))

    def _fitted(self, hubs: Sequence[Series]) -> dict[str, Method]:
        hubs = [without_breaks(screened(hub.with_inputs(self.inputs.kept)).series) for hub in hubs if len(hub.known())]
        fitted, self.refusals = {}, {}
        for method in self.members:
            try:
                fitted[method.name] = method.fit(hubs, self.options)
            except NotCovered as refusal:
                self.refusals[method.name] = str(refusal)
        return fitted

    def _model(self, fitted: dict[str, Method], trials: Sequence[Trial], choice: Choice) -> FrequencyModel:
        blended = [trial for trial in trials if trial.forecaster.can_blend]
        blend = Blend.of(_signed_errors(blended, list(fitted))) if len(blended) >= MIN_CASES else Blend()
        served = blend.weights if choice.method == BLEND else {choice.method: 1.0}
        return FrequencyModel(choice, fitted | {BLEND: blend}, _calibration(trials, served), self.inputs.kept)

    def _trial(self, case: Case, model: FrequencyModel) -> Trial:
        forecaster = Forecaster(case.past, len(case.actual), model)
        for name in self.seconds:
            began = perf_counter()
            with suppress(NotCovered):
                forecaster.member(name)
            self.seconds[name] += perf_counter() - began
        return Trial(case, forecaster)


def _signed_errors(trials: Sequence[Trial], members: Sequence[str]) -> dict[str, Floats]:
    errors: dict[str, list[Floats]] = {name: [] for name in members if any(t.is_covered_by(name) for t in trials)}
    for trial in trials:
        case, forecaster = trial.case, trial.forecaster
        # A hub that closes or opens errs hugely with every method, and must not settle the weights for the rest.
        scale = case.scale * max(1.0, float(case.scaled_errors(forecaster.member(UNTESTED)).mean()) / 2)
        for name, found in errors.items():
            found.append(np.nan_to_num(forecaster.member(*forecaster.weights(name)) - case.actual) / scale)
    return {name: np.concatenate(found) for name, found in errors.items()}


def _calibration(trials: Sequence[Trial], weights: dict[str, float]) -> Calibration:
    if not trials:
        return Calibration()
    prior = Calibration()
    found = [trial.forecaster.distribution(trial.forecaster.blend(weights), prior) for trial in trials]
    errors = [each.errors(trial.case.actual) for each, trial in zip(found, trials, strict=True)]
    frequency, moments = trials[0].case.past.frequency, np.array([trial.case.moment for trial in trials])
    ages = (moments[-1] - moments) / HOUR / frequency.hours / frequency.stride
    recency = np.repeat(0.5 ** (ages / HALF_LIFE), len(errors[0]))
    return Calibration.fit(np.concatenate(errors), np.concatenate([each.kinds for each in found]), recency)
