"""What training saw of each carrier, airport and flight. It needs no recent data, so it serves months ahead."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wayvane_models.delay.flights import LATE, Flights
from wayvane_models.delay.timeline import paired
from wayvane_models.delay.units import Columns, Floats, Ints

GROUPS = ("carrier", "origin", "destination", "carrier_hour", "origin_hour", "route", "flight")
OUTCOMES = ("late", "dep_delay", "gain", "cancelled")
NAMES = [f"habit.{group}_{outcome}" for group in GROUPS for outcome in OUTCOMES]
SHRINKAGE = 20
"""A group with this many flights is taken half at its word."""
FEWEST = 3
FOLDS = 5


def _groups(flights: Flights) -> Ints:
    carrier, origin, band = flights.carrier, flights.origin, flights.band
    ends = (paired(origin, -1), paired(flights.destination, -2))
    hours = (paired(carrier, band), paired(origin, band + 100))
    return np.array([carrier, *ends, *hours, paired(flights.route, carrier), flights.service])


@dataclass(frozen=True)
class Habits:
    keys: Ints
    excess: Floats
    """For each key, how its outcomes differed from those of all flights on the same days. The last row is 0."""

    @classmethod
    def learn(cls, flights: Flights) -> Self:
        """From flights that arrived or were cancelled."""
        late = np.where(flights.cancelled, np.nan, flights.arr_delay >= LATE)
        gain = (flights.dep_delay - flights.arr_delay).clip(-60, 45)
        keys, members = np.unique(_groups(flights).ravel(), return_inverse=True)
        days = np.unique(flights.flight_date, return_inverse=True)[1]
        excess = np.zeros((len(keys) + 1, len(OUTCOMES)), np.float32)
        for column, outcome in enumerate((late, flights.dep_delay.clip(-10, 90), gain, flights.cancelled * 1.0)):
            seen, outcome = ~np.isnan(outcome), np.nan_to_num(outcome)
            outcome = seen * (outcome - (np.bincount(days, outcome) / np.maximum(np.bincount(days, seen), 1))[days])
            total, count = (np.bincount(members, np.tile(values, len(GROUPS))) for values in (outcome, seen))
            excess[:-1, column] = total / (count + SHRINKAGE)
        common = np.append(np.bincount(members) >= FEWEST, True)
        return cls(np.append(keys, np.iinfo(np.int64).max)[common], excess[common])

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(np.array(saved["keys"], np.int64), np.array(saved["excess"], np.float32))

    def describe(self, flights: Flights) -> Columns:
        groups = _groups(flights)
        rows = self.keys.searchsorted(groups)
        excess = self.excess[np.where(self.keys[rows] == groups, rows, -1)]
        return dict(zip(NAMES, excess.transpose(0, 2, 1).reshape(len(NAMES), -1), strict=True))


class HeldOutHabits:
    """Describes each training flight by the other stretches of time, so that it cannot see its own outcome."""

    def __init__(self, flights: Flights) -> None:
        self.edges = np.quantile(flights.flight_date, np.arange(1, FOLDS) / FOLDS)
        folds = self.edges.searchsorted(flights.flight_date)
        self.habits = [Habits.learn(flights[folds != fold]) for fold in range(FOLDS)]

    def describe(self, flights: Flights) -> Columns:
        values, folds = np.empty((len(NAMES), len(flights)), np.float32), self.edges.searchsorted(flights.flight_date)
        for fold, habits in enumerate(self.habits):
            values[:, folds == fold] = [*habits.describe(flights[folds == fold]).values()]
        return dict(zip(NAMES, values, strict=True))
