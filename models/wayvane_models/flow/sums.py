"""Sums over hubs and over time. Their intervals allow for errors that move together."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from wayvane_models.errors import InputError
from wayvane_models.flow.calibration import Distribution
from wayvane_models.flow.data.arrays import at, row_medians
from wayvane_models.flow.data.frequency import DAY, Floats, Times
from wayvane_models.flow.data.series import Series

Every = Literal["hour", "day", "week", "month", "year"]
UNITS = {"hour": "h", "day": "D", "month": "M", "year": "Y"}
HOURS = {"hour": 1, "day": 24, "week": 168, "month": 730.5, "year": 8766}
USUAL_CORRELATION, PRIOR_STEPS = 0.5, 10
SCORES = np.array([0.01, 0.3, 0.67, 1, 1.28, 1.64, 2, 2.33, 3, 4])
"""The normal scores of the intervals between which a chance is read off."""


class Part(NamedTuple):
    distribution: Distribution
    groups: Floats
    """For each sum, a row that marks this hub's steps in it."""

    @property
    def passengers(self) -> Floats:
        return self.groups @ self.distribution.passengers


@dataclass(frozen=True)
class Sums:
    parts: Sequence[Part]
    correlations: Floats
    """Between the parts' errors."""

    @property
    def passengers(self) -> Floats:
        """The sum of the medians, so that parts add up."""
        return np.sum([part.passengers for part in self.parts], axis=0)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The bounds that hold the traffic with a probability of `level` percent."""
        widths = np.array([_widths(part, level) for part in self.parts])
        below, above = np.sqrt(np.einsum("asg,ab,bsg->sg", widths, self.correlations, widths, optimize=len(widths) > 9))
        return (self.passengers - below).clip(0), self.passengers + above

    def chance_above(self, capacity: float) -> Floats:
        normal = NormalDist()
        lows, highs = np.swapaxes([self.interval(200 * normal.cdf(score) - 100) for score in SCORES], 0, 1)
        bounds, scores = np.concatenate([lows[::-1], highs]).T, np.concatenate([-SCORES[::-1], SCORES])
        return np.array([normal.cdf(-np.interp(capacity, each, scores)) for each in bounds])


def period_of(times: Times, every: Every) -> Times:
    """Its start. A week begins on Monday."""
    if every == "week":
        return ((days := times.astype("M8[D]")) - (days.astype(np.int64) + 3) % 7 * DAY).astype("M8[us]")
    return times.astype(f"M8[{UNITS[every]}]").astype("M8[us]")


def check_divides(series: Series, every: Every) -> None:
    frequency, hours = series.frequency, HOURS[every]
    is_whole = (hours / frequency.hours).is_integer() if frequency.months or hours < 700 else frequency.per_day > 0
    if not is_whole:
        raise InputError(f"A {frequency.name} series cannot be added up by the {every}: its steps do not fill one.")


def correlations_of(hubs: Sequence[Series]) -> Floats:
    """Of how each has lately strayed from its earlier seasons. The series are of one frequency."""
    if len(hubs) == 1:
        return np.ones((1, 1))
    frequency, last = hubs[0].frequency, max(hubs, key=lambda hub: hub.times(hub.ahead(1))[0])
    times, strays = last.times(len(last) - np.arange(1, max(4 * frequency.season, 6 * frequency.horizon) + 1)), []
    for hub in hubs:
        own, logs = hub.times(np.arange(len(hub) + 1)), np.log(hub.values + hub.log_offset())
        steps = np.where(times >= own[0], own.searchsorted(times), -1)
        earlier = steps[:, None] - frequency.season * np.arange(1, 4 if frequency.per_day else 2)
        stray = at(logs, steps) - row_medians(at(logs, earlier))
        limit = 3 * np.nanmedian(np.abs(stray)) if np.isfinite(stray).any() else 0
        strays.append(np.nan_to_num(stray.clip(-limit, limit)))
    scaled = np.array(strays) / np.linalg.norm(strays, axis=1, keepdims=True).clip(1e-12)
    trust = (seen := np.count_nonzero(scaled, axis=1).min()) / (seen + PRIOR_STEPS)
    correlations = trust * scaled @ scaled.T + (1 - trust) * USUAL_CORRELATION
    np.fill_diagonal(correlations, 1)
    return correlations


def _widths(part: Part, level: float) -> list[Floats]:
    distribution, is_plain = part.distribution, part.groups.sum(axis=1).max() <= 1
    distances = [np.abs(bound - distribution.passengers) for bound in distribution.interval(level)]
    return [part.groups @ each if is_plain else distribution.width_of_sums(each, part.groups) for each in distances]
