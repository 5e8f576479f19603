"""Forecasts of past flights at fixed leads, from what was known then, and how they fared."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from wayvane_models.core.selection import as_losses, joined_losses
from wayvane_models.delay.data.archive import Chunk, Outcomes
from wayvane_models.delay.data.cases import Cases
from wayvane_models.delay.data.counts import hash_uniform
from wayvane_models.delay.data.flights import Flights
from wayvane_models.delay.data.units import DAY, HOUR, NEVER, Floats, Ints, RecordArray
from wayvane_models.delay.method import BASELINE
from wayvane_models.delay.metrics import ranked_probability_score
from wayvane_models.delay.model import Model

LEADS = {"schedule alone": 7 * DAY, "a day ahead": DAY, "two hours": 2 * HOUR, "after pushback": None}
FLIGHTS = 60_000
"""About the most that are tested."""
SPELL = 3 * HOUR
"""The errors of flights that leave so close together are taken to move together."""


@dataclass(frozen=True)
class Trial:
    """Each method's forecasts of the same flights at one lead."""

    lead: str
    flights: Flights
    as_of: Ints
    cuts: Ints
    forecasts: dict[str, RecordArray]

    @classmethod
    def run(cls, model: Model, since: int, methods: list[str], share: float, chunk: Chunk) -> list[Self]:
        """At each lead. `since` is when the model's training data ends: no forecast is made before it."""
        flights, history = chunk.flights, chunk.history
        # A flight's own hash chooses it, so that two models' trials share their flights.
        flights = flights[(flights.settled < NEVER) & (flights.due >= since) & (hash_uniform(flights) < share)]
        flights = flights[np.lexsort((flights.service, flights.due))]
        trials = []
        for name, lead in LEADS.items():
            as_of = (flights.left if lead is None else flights.due - lead).astype(np.int64)
            made = np.maximum(as_of, since) if name == "schedule alone" else as_of  # It is the same whenever made.
            rows = (made >= since) & (made < flights.settled)
            cases = Cases.at(history, flights[rows], as_of[rows])
            forecasts = {
                method: model.forecast(history, cases, method, is_plain=method == BASELINE) for method in methods
            }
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


def trials_of(model: Model, archive: Outcomes, since: int, methods: list[str], arrivals: int) -> list[Trial]:
    """`arrivals` counts the flights since then."""
    parts = archive.each(partial(Trial.run, model, since, methods, FLIGHTS / max(arrivals, 1)), since)
    return [trial for trial in map(Trial.joined, zip(*parts, strict=True)) if len(trial.arrived)]


def losses_of(trials: list[Trial]) -> pl.DataFrame:
    """The ranked probability scores in the schema `LOSSES`. Other cuts between the grades make other cases."""

    def of(trial: Trial, method: str) -> pl.DataFrame:
        flights, moments = trial.flights[trial.arrived], trial.as_of[trial.arrived] * 60_000_000
        rows = {"service": flights.service, "day": flights.flight_date, "spell": flights.due // SPELL}
        rows |= {"moment": moments, "error": trial.errors(method)}
        same = {"method": method, "forecasts": 1, "asked": f"{trial.lead} {trial.cuts} {flights.is_departure[0]}"}
        return as_losses(pl.DataFrame(rows | same), case=["service", "day", "asked"], group=["spell"])

    return joined_losses(of(trial, method) for trial in trials for method in trial.forecasts)
