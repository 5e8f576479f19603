"""The forecasts that a backtest makes: rolling origins, and the hubs that are scored at each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from wayvane_models.flow.data.arrays import at
from wayvane_models.flow.data.breaks import without_breaks
from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.data.series import Series

ORIGINS = 24
HUBS_PER_ORIGIN = 16
MAX_ERAS = 4
MIN_POINTS = 3


@dataclass(frozen=True, eq=False)
class Case:
    moment: np.datetime64
    """The time of the first step that is not known."""
    hub: int
    """Its place among the hubs."""
    past: Series
    actual: Floats
    """NaN where unknown. The newest origins lack their last steps, but tell most about the present."""
    scale: float
    """MASE's denominator: the mean change from one season to the next, breaks aside."""

    def as_known(self, before: np.datetime64) -> Self:
        times = self.past.times(self.past.ahead(len(self.actual)))
        return replace(self, actual=np.where(times < before, self.actual, np.nan))

    def scaled_errors(self, forecast: Floats) -> Floats:
        return np.abs(forecast - self.actual)[~np.isnan(self.actual)] / self.scale


def cases_of(hubs: Sequence[Series]) -> list[Case]:
    """In order of time. The same hubs, all of one frequency, always give the same cases."""
    frequency, cases = hubs[0].frequency, list[Case]()
    horizon = min(frequency.horizon, max(max(map(len, hubs)) // 4, 1))
    for number, members in enumerate(islice(_eras(hubs), MAX_ERAS)):
        origins = _origins([hubs[index] for index in members])[-ORIGINS // (3 if number else 1) :]
        for moment in origins:
            order = np.random.default_rng(abs(int(moment.astype(int)))).permutation(members)
            found = _cases_at(moment, {index: hubs[index] for index in order.tolist()}, horizon)
            cases += islice(found, HUBS_PER_ORIGIN)
    return sorted(cases, key=lambda case: case.moment)


def _eras(hubs: Sequence[Series]) -> Iterator[list[int]]:
    """The hubs that are tested together, the latest first. One that ended before the others' tests gets its own."""
    left = list(range(len(hubs)))
    while left:
        first = next(iter(_origins([hubs[index] for index in left])), None)
        ended = [index for index in left if first is not None and _end(hubs[index]) <= first]
        yield sorted(set(left) - set(ended))
        left = ended


def _origins(hubs: Sequence[Series]) -> Sequence[np.datetime64]:
    """They lie in the newer half of the history, and in a short one closer together."""
    end = sorted(map(_end, hubs))[len(hubs) * 3 // 4]
    current = max((hub for hub in hubs if _end(hub) >= end), key=lambda hub: hub.steps_before(end))
    steps = np.flatnonzero(current.is_open(np.arange(current.steps_before(end))))
    furthest = min(len(steps) // 2, len(steps) - MIN_POINTS)
    stride = min(max(furthest // ORIGINS, 1), current.frequency.stride)
    return list(current.times(steps[len(steps) - np.arange(stride, furthest + 1, stride)[:ORIGINS][::-1]]))


def _end(hub: Series) -> np.datetime64:
    return hub.times(hub.ahead(1))[0]


def _cases_at(moment: np.datetime64, hubs: Mapping[int, Series], horizon: int) -> Iterator[Case]:
    for index, hub in hubs.items():
        origin = hub.steps_before(moment)
        past, actual = hub.head(origin), at(hub.values, origin + np.arange(horizon))
        if len(past.known()) < MIN_POINTS or np.isnan(actual).all():
            continue
        recent = without_breaks(past).tail(round(10 * hub.frequency.year))
        lag = recent.head(max(len(recent) * 2 // 3, 1)).longest_cycle()
        changes = np.abs(recent.values[lag:] - recent.values[:-lag])
        # A closed hub has no scale, and one that has hardly varied would outweigh all the others.
        if np.nansum(changes) > 0:
            yield Case(moment, index, past, actual, float(max(np.nanmean(changes), np.nanmean(actual) / 100)))
