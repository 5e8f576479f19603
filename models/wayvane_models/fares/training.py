"""Choosing and fitting a forecaster: fit on the earlier days, test on the later ones, refit on all."""

from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import Self

import numpy as np
import polars as pl

from wayvane_models.core.selection import is_significant
from wayvane_models.fares import report as scoring
from wayvane_models.fares.calibration import CalibratedMethod
from wayvane_models.fares.data.cases import Cases, Prices, sample_cases
from wayvane_models.fares.data.history import FareHistory, date_of, day_number
from wayvane_models.fares.data.keys import departure_of
from wayvane_models.fares.method import Method, Unchanged
from wayvane_models.fares.methods.dc_airfare import WEEK, DcAirfare, DcAirfareAblated
from wayvane_models.fares.methods.ladder import Ladder
from wayvane_models.fares.model import METHODS, Forecaster
from wayvane_models.fares.regressions import regressions
from wayvane_models.training import Options, Table, Trained, TrainingError, as_details

MAX_FITTED, MAX_TESTED = 450_000, 120_000
MIN_FITTED, MIN_TESTED = 2000, 500
TESTED_SHARE, MAX_TESTED_DAYS = 0.25, 28
MIN_GAIN = 0.01


@dataclass(frozen=True)
class Split:
    past: Cases
    tested: Cases
    day: int
    """The last whose quotes are fitted, and the first from which forecasts are tested."""

    @classmethod
    def of(cls, history: FareHistory, seed: int) -> Self:
        day, days = history.day_before_last(TESTED_SHARE, MAX_TESTED_DAYS), history.days
        past = sample_cases(history.quotes, days[0], day, MAX_FITTED * 2 // 3, seed)
        return cls(past, sample_cases(history.quotes, day, days[-1], MAX_TESTED, seed), day)

    def allows(self, method: type[Method]) -> bool:
        return method.covers(self.past).sum() >= MIN_FITTED and method.covers(self.tested).sum() >= MIN_TESTED


def train(history: FareHistory, options: Options) -> Trained[Forecaster]:
    split, tried, notes = _contest(history, options, [Ladder.name, *options.methods])
    forecasts = {name: tried.forecast(split.tested, name) for name in tried.methods}
    everything = sample_cases(history.quotes, history.days[0], history.days[-1], MAX_FITTED, options.seed)
    refitted = {
        Unchanged.name: CalibratedMethod.calibrate(Unchanged(), split.tested if len(tried.methods) > 1 else everything)
    }
    for done, (name, calibrated) in enumerate(list(tried.methods.items())[1:]):
        options.progress("Fitting on all quotes", done / (len(tried.methods) - 1))
        refitted[name] = replace(calibrated, method=_fit(METHODS[name], everything, options.seed))
    options.progress("Fitting on all quotes", 1)
    return Trained(
        model=replace(tried, methods=refitted),
        method=tried.default,
        through=datetime.combine(date_of(history.days[-1]), time()),
        errors=scoring.errors_by_case(split.tested, forecasts[tried.default][:, 1]),
        report=_report(split, forecasts) if len(split.tested) else [],
        notes=notes,
    )


def backtest(history: FareHistory, options: Options) -> list[Table]:
    """Every method, the `dc-airfare` paper's four regressions, and its ablation."""
    split, tried, notes = _contest(history, options, list(METHODS))
    if len(tried.methods) == 1:
        raise TrainingError(notes[0])
    forecasts = {name: tried.forecast(split.tested, name) for name in tried.methods}
    tables = [scoring.beside_unchanged(_title(split), split.tested, forecasts)]
    if split.allows(DcAirfare):
        options.progress("The paper's comparisons", 0)
        soon = split.tested.lead <= WEEK
        past, tested = split.past[split.past.lead <= WEEK], split.tested[soon]
        middles = {name: prices[soon, 1] for name, prices in forecasts.items()}
        ablated = CalibratedMethod.calibrate(DcAirfareAblated.fit(past, options.seed), tested)
        middles[DcAirfareAblated.name] = ablated.forecast(tested)[:, 1]
        tables += scoring.by_day_ahead(tested, middles | dict(regressions(past, tested, options.seed)))
        options.progress("The paper's comparisons", 1)
    return tables


def score(forecaster: Forecaster, history: FareHistory, since: datetime) -> pl.DataFrame:
    cases = sample_cases(history.quotes, day_number(since.date()), max(history.days, default=0), MAX_TESTED)
    return scoring.errors_by_case(cases, forecaster.forecast(cases)[:, 1])


def _contest(history: FareHistory, options: Options, names: list[str]) -> tuple[Split, Forecaster, list[str]]:
    """The methods as fitted on the earlier days, with the winner on the later ones as the default."""
    options.check_methods(METHODS)
    if not history.days:
        raise TrainingError("There are no fares to train on.")
    split, notes = Split.of(history, options.seed), []
    methods = {Unchanged.name: CalibratedMethod.calibrate(Unchanged(), split.tested)}
    rivals = [METHODS[name] for name in dict.fromkeys(names) if name != Unchanged.name]
    for done, method in enumerate(rivals):
        options.progress("Backtesting the forecasts", done / len(rivals))
        if split.allows(method):
            fitted = _fit(method, split.past, options.seed)
            methods[method.name] = CalibratedMethod.calibrate(fitted, split.tested[method.covers(split.tested)])
        else:
            fitted_on, tested_on = (method.covers(cases).sum() for cases in (split.past, split.tested))
            notes.append(
                f"Too little history for {method.name}: it needs {MIN_FITTED:,} pairs of quotes of one departure to "
                f"learn from and {MIN_TESTED} later ones to be tested on, and has {fitted_on:,} and {tested_on:,}."
            )
    options.progress("Backtesting the forecasts", 1)

    # Ladder comes first, so a narrower method is judged with the better of it and the baseline filling its gaps.
    best = Forecaster(methods, Unchanged.name, Unchanged.name)
    errors = scoring.errors_of(split.tested, split.tested.prices)
    for name in list(methods)[1:]:
        rival = Forecaster(methods, name, name if name == Ladder.name else best.elsewhere)
        theirs = scoring.errors_of(split.tested, rival.forecast(split.tested)[:, 1])
        gains = errors - theirs
        if gains.sum() > MIN_GAIN * np.sum(errors) and is_significant(gains, departure_of(split.tested.keys)):
            best, errors = rival, theirs
    if best.default == Unchanged.name:
        why = "no method clearly beat it in the backtest" if len(methods) > 1 else "no other method could be trained"
        notes.append(f"Forecasts repeat the latest price (unchanged), because {why}.")
    return split, best, notes


def _fit(method: type[Method], cases: Cases, seed: int) -> Method:
    return method.fit(cases[method.covers(cases)], seed)


def _report(split: Split, forecasts: dict[str, Prices]) -> list[Table]:
    soon = split.tested.lead <= WEEK
    middles = {name: prices[soon, 1] for name, prices in forecasts.items()}
    by_day = scoring.by_day_ahead(split.tested[soon], middles) if soon.any() else []
    return [scoring.beside_unchanged(_title(split), split.tested, forecasts), *as_details(by_day)]


def _title(split: Split) -> str:
    return (
        f"Fares: error relative to unchanged, by lead, in {len(split.tested):,} forecasts from {date_of(split.day)} on"
    )
