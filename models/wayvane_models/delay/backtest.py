"""Forecasts of past flights at fixed leads, from what was known then, and how they fared."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from wayvane_models.delay.data.archive import Archive, Chunk, InMemory, as_archive
from wayvane_models.delay.data.cases import Cases
from wayvane_models.delay.data.counts import FlightCounts, hash_uniform
from wayvane_models.delay.data.flights import LATE, Flights
from wayvane_models.delay.data.history import History
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Ints, RecordArray, to_minutes
from wayvane_models.delay.metrics import auc, calibration_error, log_loss, ranked_probability_score, reliability
from wayvane_models.delay.model import PRIOR, DelayModel
from wayvane_models.training import Row, Table, as_errors, joined_errors

LEADS = {"schedule alone": 7 * DAY, "a day ahead": DAY, "two hours": 2 * HOUR, "after pushback": None}
FLIGHTS = 60_000


@dataclass(frozen=True)
class Trial:
    """Each method's forecasts of the same flights at one lead."""

    lead: str
    flights: Flights
    as_of: Ints
    cuts: Ints
    forecasts: dict[str, RecordArray]

    @classmethod
    def run(cls, model: DelayModel, since: int, methods: list[str], share: float, chunk: Chunk) -> list[Self]:
        """At each lead. `since` is when the model's training data ends: no forecast is made before it."""
        flights, history = chunk.flights, chunk.history
        # A flight's own lot chooses it, so that two models' trials share their flights.
        flights = flights[(flights.settled < NEVER) & (flights.due >= since) & (hash_uniform(flights) < share)]
        flights = flights[np.lexsort((flights.service, flights.due))]
        trials = []
        for name, lead in LEADS.items():
            as_of = (flights.left if lead is None else flights.due - lead).astype(np.int64)
            made = np.maximum(as_of, since) if name == "schedule alone" else as_of  # It is the same whenever made.
            rows = (made >= since) & (made < flights.settled)
            cases = Cases.at(history, flights[rows], as_of[rows])
            forecasts = {method: model.forecast(history, cases, method) for method in (PRIOR, *methods)}
            trials.append(cls(name, cases.flights, made[rows], model.cuts, forecasts))
        return trials

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        first, flights = parts[0], Flights.joined([part.flights for part in parts])
        forecasts = {name: RecordArray.joined([part.forecasts[name] for part in parts]) for name in first.forecasts}
        return cls(first.lead, flights, np.concatenate([part.as_of for part in parts]), first.cuts, forecasts)

    @property
    def arrived(self) -> Ints:
        return np.flatnonzero(self.flights.landed < NEVER)

    @property
    def grades(self) -> Ints:
        return np.digitize(self.flights.arr_delay[self.arrived], self.cuts)

    def errors(self, method: str) -> Floats:
        return ranked_probability_score(self.forecasts[method].probabilities[self.arrived], self.grades)

    def grade_scores(self, method: str) -> Row:
        forecast, grades = self.forecasts[method], self.grades
        probabilities, chances = forecast.probabilities[self.arrived], forecast.late[self.arrived]
        late = self.flights.arr_delay[self.arrived] >= LATE
        return {
            "flights": len(grades),
            "skill": float(1 - self.errors(method).sum() / self.errors(PRIOR).sum()),
            "log loss": log_loss(probabilities, grades),
            "AUC": auc(chances, late),
            "calibration error": calibration_error(chances, late)
            if method != PRIOR
            else float(abs(chances[0] - late.mean())),
            "accuracy": float((probabilities.argmax(axis=1) == grades).mean()),
            "always on time": float((grades == 0).mean()),
        }

    def other_scores(self, method: str) -> Row:
        forecast, cancelled = self.forecasts[method], self.flights.cancelled
        delays = self.flights.arr_delay[self.arrived]
        median, p90 = forecast.median[self.arrived], forecast.p90[self.arrived]
        return {
            "error of median": float(np.abs(delays - median).mean()),
            "within p90": float((delays <= p90).mean()),
            "cancellation AUC": auc(forecast.cancellation, cancelled),
            "cancellations expected": float(forecast.cancellation.sum()),
            "cancelled": int(cancelled.sum()),
            "diverted": int(self.flights.diverted.sum()),
        }

    def calibration(self, method: str) -> list[Row]:
        tenths = reliability(self.forecasts[method].late[self.arrived], self.flights.arr_delay[self.arrived] >= LATE)
        numbers = range(1, len(tenths) + 1)
        return [
            {"lead": self.lead, "share": name} | dict(zip(map(str, numbers), shares, strict=True))
            for name, shares in zip(("forecast", "observed"), zip(*tenths, strict=True), strict=True)
        ]

    def confusion(self, method: str, labels: list[str]) -> list[Row]:
        said, grades = self.forecasts[method].probabilities[self.arrived].argmax(axis=1), self.grades
        return [
            {"lead": self.lead, "actual": label}
            | dict(zip(labels, np.bincount(said[grades == grade], minlength=len(labels)).tolist(), strict=True))
            for grade, label in enumerate(labels)
        ]


def trials_of(
    model: DelayModel, archive: Archive | InMemory, since: int, methods: list[str], arrivals: int
) -> list[Trial]:
    """`arrivals` counts the flights since then."""
    parts = archive.each(partial(Trial.run, model, since, methods, FLIGHTS / max(arrivals, 1)), since)
    return [trial for trial in map(Trial.joined, zip(*parts, strict=True)) if len(trial.arrived)]


def errors(trials: list[Trial], method: str) -> pl.DataFrame:
    """The ranked probability scores in the schema `ERRORS`. Other cuts between the grades make other questions."""

    def of(trial: Trial) -> pl.DataFrame:
        flights, scores = trial.flights[trial.arrived], {"error": trial.errors(method), "baseline": trial.errors(PRIOR)}
        rows = pl.DataFrame({"service": flights.service, "day": flights.flight_date} | scores).with_columns(
            moment=trial.as_of[trial.arrived] * 60_000_000, forecasts=1, asked=pl.lit(f"{trial.lead} {trial.cuts}")
        )
        return as_errors(rows, ["service", "day", "asked"])

    return joined_errors(map(of, trials))


def score(model: DelayModel, past: History | Archive, since: datetime) -> pl.DataFrame:
    archive, moment = as_archive(past), to_minutes(since)
    arrivals = sum(counts.arrived(moment) for counts in archive.each(FlightCounts.of, moment))
    return errors(trials_of(model, archive, moment, [model.default], arrivals), model.default)


def report(trials: list[Trial], method: str, labels: list[str]) -> list[Table]:
    """The scores of every method, then the calibration and the confusion matrix of one."""
    pairs: list[tuple[Trial, str, Row]] = [
        (trial, name, {"lead": trial.lead, "method": name}) for trial in trials for name in trial.forecasts
    ]
    return [
        Table("Grades of flights that arrived", [head | trial.grade_scores(name) for trial, name, head in pairs]),
        Table("Minutes and cancellations", [head | trial.other_scores(name) for trial, name, head in pairs]),
        Table(
            f"Calibration of {method}: {LATE} minutes late or more, by tenth of the flights",
            [row for trial in trials for row in trial.calibration(method)],
        ),
        Table(
            f"Confusion matrix of {method}: flights by the grade forecast",
            [row for trial in trials for row in trial.confusion(method, labels)],
        ),
    ]
