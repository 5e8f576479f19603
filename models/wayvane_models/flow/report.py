"""A backtest as tables."""

from collections.abc import Sequence

import numpy as np

from wayvane_models.core.report import share
from wayvane_models.flow.method import BASELINE, BLEND, Method
from wayvane_models.flow.methods.gm11 import Gm11, relative_error
from wayvane_models.flow.trials import RollingTest, Trial
from wayvane_models.training import Row, Table

HORIZON_PARTS = 6


def tables(test: RollingTest) -> list[Table]:
    trials, name = test.trials, test.frequency.name.capitalize()
    if not trials:
        return []
    origins, horizon = len({trial.case.moment for trial in trials}), len(trials[0].case.actual)
    covered = {method: [trial for trial in trials if trial.is_covered_by(method)] for method in test.methods}
    rows = [_scores(method, test) | {"covered": len(some) / len(trials)} for method, some in covered.items()]
    found = [Table(f"{name} hubs: {len(trials)} forecasts of {horizon} steps, from {origins} origins", rows)]
    found.append(_by_horizon(f"{name} hubs: scaled error by steps ahead", test))
    if grey := [_grey_errors(*each) for each in covered.items() if issubclass(Method.named(each[0]), Gm11)]:
        found.append(Table(f"{name} hubs: the grey models' mean relative error", grey))
    return found + test.inputs.tables(f"{name} hubs")


def _by_horizon(title: str, test: RollingTest) -> Table:
    steps = np.arange(len(test.trials[0].case.actual))
    parts = np.array_split(steps, min(len(steps), HORIZON_PARTS))
    rows: list[Row] = []
    for method in test.methods:
        errors = np.abs([(each.forecast(method) - each.case.actual) / each.case.scale for each in test.trials])
        known, errors = ~np.isnan(errors), np.nan_to_num(errors)
        rows.append(
            {"method": method} | {f"step {at[-1] + 1}": share(errors[:, at], known[:, at].sum()) for at in parts}
        )
    return Table(title, rows)


def _scores(method: str, test: RollingTest) -> Row:
    trials = test.trials
    forecasts = [trial.distribution(method) for trial in trials]
    actual = np.array([trial.case.actual for trial in trials])
    known, errors = ~np.isnan(actual), np.abs([forecast.passengers for forecast in forecasts] - actual)
    holidays = known & [trial.forecaster.calendar.around_holidays() for trial in trials]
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
    return row | {"ms each": share(1000 * test.seconds[method], len(trials)) if method != BLEND else None}


def _grey_errors(method: str, trials: Sequence[Trial]) -> Row:
    errors: dict[str, list[float | None]] = {"in sample": [], "next step": [], "whole horizon": []}
    fits = [trial.forecaster.model.method(method).diagnostics(trial.case.past)[0] for trial in trials]
    for trial, fit in zip(trials, fits, strict=True):
        forecast, actual = trial.forecaster.member(method), trial.case.actual
        errors["in sample"].append(fit["in_sample_error"])
        errors["next step"].append(relative_error(forecast[:1], actual[:1]))
        errors["whole horizon"].append(relative_error(forecast, actual))
    counted = {column: np.array([each for each in found if each is not None]) for column, found in errors.items()}
    means = {column: share(found, len(found)) for column, found in counted.items()}
    return {"method": method, **means, "pass the checks": share([fit["checks_passed"] for fit in fits], len(fits))}
