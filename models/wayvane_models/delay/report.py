"""A backtest as tables."""

from dataclasses import replace

import numpy as np

from wayvane_models.delay.data.flights import LATE
from wayvane_models.delay.method import BASELINE
from wayvane_models.delay.metrics import auc, calibration_error, log_loss, reliability
from wayvane_models.delay.model import Model
from wayvane_models.delay.trials import Trial
from wayvane_models.training import Row, Table


def tables(trials: list[Trial], method: str, model: Model) -> list[Table]:
    """The scores of every method, then the calibration and the confusion matrix of one."""
    pairs: list[tuple[Trial, str, Row]] = [
        (trial, name, {"lead": trial.lead, "method": name}) for trial in trials for name in trial.forecasts
    ]
    found = [
        Table(
            f"Grades of flights that {'arrived' if model.event == 'arrival' else 'left'}",
            [head | _grade_scores(trial, name) for trial, name, head in pairs],
        ),
        Table("Minutes and cancellations", [head | _other_scores(trial, name) for trial, name, head in pairs]),
        Table(
            f"Calibration of {method}: {LATE} minutes late or more, by tenth of the flights",
            [row for trial in trials for row in _calibration(trial, method)],
        ),
        Table(
            f"Confusion matrix of {method}: flights by the grade forecast",
            [row for trial in trials for row in _confusion(trial, method, model.labels)],
        ),
    ]
    return found if model.event == "arrival" else [replace(each, title=f"Departures: {each.title}") for each in found]


def _grade_scores(trial: Trial, method: str) -> Row:
    forecast, grades = trial.forecasts[method], trial.grades
    probabilities, chances = forecast.probabilities[trial.arrived], forecast.late[trial.arrived]
    late = trial.flights.arr_delay[trial.arrived] >= LATE
    return {
        "flights": len(grades),
        "skill": float(1 - trial.errors(method).sum() / trial.errors(BASELINE).sum()),
        "log loss": log_loss(probabilities, grades),
        "AUC": auc(chances, late),
        "calibration error": calibration_error(chances, late)
        if method != BASELINE
        else float(abs(chances[0] - late.mean())),
        "accuracy": float((probabilities.argmax(axis=1) == grades).mean()),
        "always on time": float((grades == 0).mean()),
    }


def _other_scores(trial: Trial, method: str) -> Row:
    forecast, cancelled = trial.forecasts[method], trial.flights.cancelled
    delays = trial.flights.arr_delay[trial.arrived]
    median, p90 = forecast.median[trial.arrived], forecast.p90[trial.arrived]
    return {
        "error of median": float(np.abs(delays - median).mean()),
        "within p90": float((delays <= p90).mean()),
        "cancellation AUC": auc(forecast.cancellation, cancelled),
        "cancellations expected": float(forecast.cancellation.sum()),
        "cancelled": int(cancelled.sum()),
        "diverted": int(trial.flights.diverted.sum()),
    }


def _calibration(trial: Trial, method: str) -> list[Row]:
    tenths = reliability(trial.forecasts[method].late[trial.arrived], trial.flights.arr_delay[trial.arrived] >= LATE)
    numbers = range(1, len(tenths) + 1)
    return [
        {"lead": trial.lead, "share": name} | dict(zip(map(str, numbers), shares, strict=True))
        for name, shares in zip(("forecast", "observed"), zip(*tenths, strict=True), strict=True)
    ]


def _confusion(trial: Trial, method: str, labels: list[str]) -> list[Row]:
    said, grades = trial.forecasts[method].probabilities[trial.arrived].argmax(axis=1), trial.grades
    return [
        {"lead": trial.lead, "actual": label}
        | dict(zip(labels, np.bincount(said[grades == grade], minlength=len(labels)).tolist(), strict=True))
        for grade, label in enumerate(labels)
    ]
