"""Closed hours and days: the slots that have had no count the last few times, while the hub went on being counted."""

import numpy as np
from numpy.typing import NDArray

from wayvane_models.flow.data.arrays import as_rows
from wayvane_models.flow.data.frequency import Floats, Frequency

WEEKS_READ = 8
MISSED_WEEKS, MISSED_DAYS = (2, 3), (3, 7)
"""The misses that close a slot that has never had a count, and one that has."""


def closed_slots(values: Floats, frequency: Frequency) -> NDArray[np.bool_]:
    """By step, modulo the season."""
    week, first = frequency.season, max(len(values) // frequency.season - WEEKS_READ, 0) * frequency.season
    if not frequency.per_day or (known := ~np.isnan(values[first:])).all() or not known.any():
        return np.zeros(week, bool)
    steps = np.arange(len(known))
    before = np.maximum.accumulate(np.where(known, steps, -2 * week))
    gaps = np.minimum.accumulate(np.where(known, steps, len(known) + 2 * week)[::-1])[::-1] - before
    daily = _missed(known, gaps, frequency.per_day, MISSED_DAYS)
    return _missed(known, gaps, week, MISSED_WEEKS) | np.tile(daily, 7)


def _missed(
    known: NDArray[np.bool_], gaps: NDArray[np.int64], cycle: int, needed: tuple[int, int]
) -> NDArray[np.bool_]:
    """A miss in a gap that is longer than the cycle says nothing of its slot."""
    counted, missed = (as_rows(each.astype(float), cycle, 0)[::-1] > 0 for each in (known, ~known & (gaps <= cycle)))
    misses = (missed & ~np.logical_or.accumulate(counted)).sum(axis=0)
    return misses >= np.where(counted.any(axis=0), needed[1], needed[0])
