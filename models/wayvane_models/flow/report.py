"""A backtest as tables."""

from collections.abc import Sequence

import numpy as np

from wayvane_models.flow.backtest import Backtest, Trial
from wayvane_models.flow.forecaster import GREY_CURVES
from wayvane_models.flow.methods.gm11 import Grey, relative_error
from wayvane_models.flow.model import BASELINE, BLEND
from wayvane_models.training import Row, Table, share


def tables(backtest: Backtest) -> list[Table]:
    trials, name = backtest.trials, backtest.frequency.name.capitalize()
    if not trials:
        return []
    origins, horizon = len({trial.case.moment for trial in trials}), len(trials[0].case.actual)
    covered = {method: [t for t in trials if t.is_covered_by(method)] for method in (*backtest.members, BLEND)}
    rows = [
        _scores(method, backtest) | {"covered": len(some) / len(trials)} for method, some in covered.items() if some
    ]
    found = [Table(f"{name} hubs: {len(trials)} forecasts of {horizon} steps, from {origins} origins", rows)]
    if grey := [_grey_errors(method, covered[method]) for method in GREY_CURVES if covered.get(method)]:
        found.append(Table(f"{name} hubs: the grey models' mean relative error", grey))
    return found


def _scores(method: str, backtest: Backtest) -> Row:
    trials = backtest.trials
    forecasts = [trial.distribution(method) for trial in trials]
    actual = np.array([trial.case.actual for trial in trials])
    known, errors = ~np.isnan(actual), np.abs([forecast.passengers for forecast in forecasts] - actual)
    holidays = known & [trial.forecaster.step_calendar.around_holidays() for trial in trials]
    error = sum(trial.error(method) for trial in trials)
    row: Row = {
        "method": method,
        "MASE": share(error, known.sum()),
        "vs baseline": share(error, sum(trial.error(BASELINE) for trial in trials)),
        "WAPE": share(errors[known], actual[known]),
        "holiday WAPE": share(errors[holidays], actual[holidays]),
    }
    for level in (80, 95):
        low, high = np.array([forecast.interval(level) for forecast in forecasts]).swapaxes(0, 1)
        row[f"in {level}%"] = share(((low <= actual) & (actual <= high)).sum(), known.sum())
    return row | {"ms each": share(1000 * backtest.seconds[method], len(trials)) if method != BLEND else None}


def _grey_errors(method: str, trials: Sequence[Trial]) -> Row:
    errors: dict[str, list[float | None]] = {"in sample": [], "next step": [], "whole horizon": []}
    greys = [Grey.fit(trial.case.past) for trial in trials]
    for trial, grey in zip(trials, greys, strict=True):
        forecast, actual = trial.forecaster.member(method), trial.case.actual
        errors["in sample"].append(relative_error(GREY_CURVES[method](grey, 0), grey.values))
        errors["next step"].append(relative_error(forecast[:1], actual[:1]))
        errors["whole horizon"].append(relative_error(forecast, actual))
    counted = {column: np.array([each for each in found if each is not None]) for column, found in errors.items()}
    means = {column: share(found, len(found)) for column, found in counted.items()}
    return {"method": method, **means, "pass the checks": share(sum(grey.is_smooth() for grey in greys), len(greys))}
