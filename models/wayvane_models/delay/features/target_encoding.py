"""What training saw of each carrier, airport and flight. It needs no recent data, so it serves months ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from wayvane_models.core.features import Feature, Features, names_of
from wayvane_models.delay.data.counts import FOLDS
from wayvane_models.delay.data.flights import LATE, Flights
from wayvane_models.delay.data.timeline import count_up_to, hashed, paired
from wayvane_models.delay.data.units import Floats, Ints, Record
from wayvane_models.names import icao_codes
from wayvane_models.runtime.compiled import compilable

GROUPS = ("carrier", "origin", "destination", "carrier_hour", "origin_hour", "route", "flight")
OUTCOMES = {"late": 1, "dep_delay": 1, "gain": -1, "cancelled": 1}
FEATURES = tuple(Feature(f"habit.{group}_{name}", sign) for group in GROUPS for name, sign in OUTCOMES.items())
NAMES = names_of(FEATURES)
PRIOR_COUNT = 20
"""For shrinking the target encoding."""
MIN_FLIGHTS = 3


def _groups(flights: Flights) -> Ints:
    carrier, origin, band = flights.carrier, flights.origin, flights.band
    ends = (paired(origin, -1), paired(flights.destination, -2))
    hours = (paired(carrier, band), paired(origin, band + 100))
    return np.array([carrier, *ends, *hours, paired(flights.route, carrier), flights.service])


@compilable
def is_unseen(keys: Ints, flight: Record) -> bool:
    """Whether training had hardly any flights of its carrier, or at one of its airports."""
    here = _has(keys, paired(flight.origin, -1)) or _has(keys, paired(flight.origin, -2))
    there = _has(keys, paired(flight.destination, -1)) or _has(keys, paired(flight.destination, -2))
    return not (_has(keys, flight.carrier) and here and there)


@compilable
def _has(keys: Ints, key: int) -> bool:
    return keys[count_up_to(keys, 0, len(keys), key) - 1] == key


@dataclass(frozen=True)
class TargetEncoding:
    keys: Ints
    excess: Floats
    """For each key, how its outcomes differed from those of all flights on the same days. The last row is 0."""
    aliases: dict[int, int] = field(default_factory=dict)
    """For a model that learnt ICAO's codes: their hashes, by those of IATA's."""

    def with_icao_codes(self) -> Self:
        codes = np.array([(hashed(iata), hashed(icao)) for icao, iata in icao_codes().items()])
        is_known = np.isin([codes[:, 1], paired(codes[:, 1], -1), paired(codes[:, 1], -2)], self.keys).any(axis=0)
        return replace(self, aliases=dict(codes[is_known].tolist()))

    def as_learnt(self, flights: Flights) -> Flights:
        if not self.aliases:
            return flights
        records = flights.records.copy()
        for name in ("carrier", "origin", "destination"):
            records[name] = [self.aliases.get(each, each) for each in records[name].tolist()]
        return Flights.of(records)

    def describe(self, flights: Flights) -> Features:
        groups = _groups(self.as_learnt(flights)).T
        rows = self.keys.searchsorted(groups)
        return Features(NAMES, self.excess[np.where(self.keys[rows] == groups, rows, -1)].reshape(-1, len(NAMES)))


@dataclass(frozen=True)
class TargetSums:
    """What the encoding is computed from. Those of separate days add up."""

    keys: Ints
    sums: Floats
    """By key, fold, the excess or the flights that had it, and outcome."""

    @classmethod
    def of(cls, flights: Flights, folds: Ints) -> Self:
        """Of flights that have an outcome."""
        late = np.where(flights.cancelled, np.nan, flights.arr_delay >= LATE)
        gain = (flights.dep_delay - flights.arr_delay).clip(-60, 45)
        outcomes = np.array([late, flights.dep_delay.clip(-10, 90), gain, flights.cancelled])
        seen, outcomes = 1.0 - np.isnan(outcomes), np.nan_to_num(outcomes)
        days = np.unique(flights.flight_date * FOLDS + folds, return_inverse=True)[1]
        for outcome, its_seen in zip(outcomes, seen, strict=True):
            outcome -= its_seen * (np.bincount(days, outcome) / np.maximum(np.bincount(days, its_seen), 1))[days]
        parts = []
        for group in _groups(flights):
            keys, stages = np.unique(group, return_inverse=True)
            sums = [np.bincount(stages * FOLDS + folds, values, len(keys) * FOLDS) for values in (*outcomes, *seen)]
            parts.append(cls(keys, np.array(sums, float).T.reshape(len(keys), FOLDS, 2, len(OUTCOMES))))
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        keys = np.unique(np.concatenate([part.keys for part in parts]))
        sums = np.zeros((len(keys), *parts[0].sums.shape[1:]), np.float32)
        for part in parts:
            sums[keys.searchsorted(part.keys)] += part.sums
        return cls(keys, sums)

    def encoding(self, folds: Sequence[int]) -> TargetEncoding:
        excess, seen = self.sums[:, folds].sum(axis=1).transpose(1, 0, 2)
        common = seen.max(axis=1) >= MIN_FLIGHTS
        excess = np.vstack([(excess / (seen + PRIOR_COUNT))[common], np.zeros(len(OUTCOMES))], dtype=np.float32)
        return TargetEncoding(np.append(self.keys[common], np.iinfo(np.int64).max), excess)

    def held_out(self, flights: Flights, their_folds: Ints, folds: Sequence[int]) -> Features:
        """Describes each training flight by the other folds, so that it cannot see its own outcome."""
        matrix = np.empty((len(flights), len(NAMES)), np.float32)
        for fold in folds:
            others = self.encoding([other for other in folds if other != fold])
            matrix[their_folds == fold] = others.describe(flights[their_folds == fold]).matrix
        return Features(NAMES, matrix)
