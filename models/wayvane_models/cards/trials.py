"""Estimating each recent matrix from older ones, as if only its totals had been known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from wayvane_models.cards.arrays import Floats, Mask
from wayvane_models.cards.calibration import Errors
from wayvane_models.cards.data.history import History
from wayvane_models.cards.method import Method
from wayvane_models.cards.model import GIVEN, Model
from wayvane_models.cards.predict import Estimate, Query, predict
from wayvane_models.core.selection import Choice
from wayvane_models.errors import InputError
from wayvane_models.training import Progress

TARGETS = 24
"""The newest matrices, which are estimated."""
AGES = (1, 2, 3, 6)
"""Of the matrices that each is estimated from, in periods."""
REFIT_EVERY = 10
SAMPLED_CELLS = 2000
CALIBRATION_PERIODS = 12
"""The ranges follow the errors of the newest so many."""
FALLBACK = "carry-forward"


@dataclass(frozen=True)
class Trial:
    period: date
    age: int
    method: str
    given: str
    issuers: int
    errors: dict[str, tuple[float, float]]
    """The absolute error and the actual volume: of the cross-city cells, the local ones, and `spent`."""
    estimates: Floats
    actual: Floats
    local: Mask
    """These three describe a sample of the cells."""
    inside: Mask
    """Whether each lay in its 80% range."""

    @classmethod
    def of(cls, found: Estimate, actual: Floats, method: str, given: str) -> Self:
        known = ~np.isnan(actual)
        cells, truth, local = found.transactions * known, np.nan_to_num(actual), np.eye(len(actual), dtype=bool)
        pairs = {"cross-city": (cells[~local], truth[~local]), "local": (cells[local], truth[local])}
        pairs["spent"] = cells.sum(axis=0), truth.sum(axis=0)
        errors = {part: (float(np.abs(ours - real).sum()), float(real.sum())) for part, (ours, real) in pairs.items()}
        sample = np.flatnonzero(known & (cells > 0) & ~found.guessed & ~found.guessed[:, None])
        sample = np.random.default_rng(found.period.toordinal()).choice(sample, min(len(sample), SAMPLED_CELLS), False)
        low, high = found.ranges()
        sampled = (
            cells.take(sample),
            truth.take(sample),
            local.take(sample),
            ((low <= truth) & (truth <= high)).take(sample),
        )
        return cls(found.period, found.age, method, given, int(known[:, 0].sum()), errors, *sampled)


def rolling_trials(history: History, methods: Sequence[str], progress: Progress) -> list[Trial]:
    """The variograms and the ranges are fitted anew every so often, to what was known by then."""
    trials: list[Trial] = []
    origins = origins_of(history)
    for number, (latest, targets) in enumerate(origins.items()):
        progress("Backtesting", number / len(origins))
        if number % REFIT_EVERY == 0:
            known = [trial for trial in trials if trial.period <= history.periods.start(latest)]
            model = fit(history.through(latest, latest), methods, known, Model().choice)
        for target in targets:
            trials += trials_of(history, latest, target, model, methods, GIVEN)
    progress("Backtesting", 1)
    return trials


def origins_of(history: History) -> dict[int, list[int]]:
    """For each matrix that stands as the latest, the later ones that are estimated from it."""
    periods, origins = history.matrix_periods.tolist(), defaultdict(list)
    for place in range(max(len(periods) - TARGETS, 1), len(periods)):
        for back in (back for back in AGES if back <= place):
            origins[periods[place - back]].append(periods[place])
    return dict(sorted(origins.items()))


def query_for(history: History, target: int, given: str) -> Query:
    """With the totals of a stored matrix, as far as they are `given`."""
    sums = history.totals[:, np.searchsorted(history.total_periods, target)].tolist()
    issued, spent = (
        {city: total for city, total in zip(history.cities, side, strict=True) if total >= 0} for side in sums
    )
    return Query(history.periods.start(target), issued if given != "neither" else {}, spent if given == "both" else {})


def trials_of(
    history: History, latest: int, target: int, model: Model, methods: Sequence[str], givens: Sequence[str]
) -> Iterator[Trial]:
    """A method that cannot meet the totals is scored by carrying forward, so that all are scored on the same cells."""
    past = history.through(latest, target - 1)
    for given in givens:
        found, query = dict[str, Estimate](), query_for(history, target, given)
        for method in dict.fromkeys((FALLBACK, *methods)):
            with suppress(InputError):
                found[method] = predict(model, past, query, method)
        for method in methods if FALLBACK in found else ():
            each = found.get(method, found[FALLBACK])
            yield Trial.of(each, history.matrix_of(target, each.cities), method, given)


def fit(history: History, methods: Sequence[str], trials: Sequence[Trial], choice: Choice) -> Model:
    try:
        matrices = history.matrices()
    except InputError:
        return Model(choice)
    groups: dict[str, dict[int, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        groups[f"{trial.method} {trial.given}"][trial.age].append(trial)
    errors = {
        key: [(age, found) for age, some in by_age.items() if (found := _errors(some, matrices.log_offset))]
        for key, by_age in groups.items()
    }
    return Model(choice, {name: Method.named(name).fit(history) for name in methods}, errors)


def _errors(trials: Sequence[Trial], log_offset: float) -> Errors | None:
    trials = trials[-CALIBRATION_PERIODS:]
    estimates, actual = (np.concatenate(each) for each in zip(*((t.estimates, t.actual) for t in trials), strict=True))
    return Errors.fit(estimates, actual, np.concatenate([trial.local for trial in trials]), log_offset)
