"""Finds the steps that say nothing about a hub's future: closures, collapses, and the time before a collapse."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wayvane_models.flow.data.arrays import as_rows, at, both_known, ratio, row_means, row_medians
from wayvane_models.flow.data.calendar import ordinary_values
from wayvane_models.flow.data.frequency import Floats
from wayvane_models.flow.data.oddities import has_unusual_inputs
from wayvane_models.flow.data.series import Series

ANOTHER_LEVEL = np.log(2.5)
"""A week or month so far from the present level may belong to a break."""
FAR_LEVEL = np.log(6)
"""No season explains a change this large."""
SAME_LEVEL = np.log(1.7)
"""A level this near that of another year is seasonal."""
CLOSED_BELOW = 0.4
"""A day with less than this share of its usual traffic was a closure."""


def without_breaks(series: Series) -> Series:
    """The series with those steps unknown. The newest level is always kept: it is what a forecast continues."""
    values, ordinary = series.values.copy(), ordinary_values(series)
    block = 7 * series.frequency.per_day or 1
    lead = -len(series) % block
    blocks = as_rows(ordinary, block, lead)
    counts = (~np.isnan(blocks)).sum(axis=1)
    levels = np.where(counts > counts.max() / 2, row_means(blocks), np.nan)  # a day or two do not speak for a week
    other = np.repeat(_at_another_level(levels, round(series.frequency.year / block)), block)[lead:]
    values[other] = ordinary[other] = np.nan
    if series.frequency.per_day:
        values[_closed_days(series, ordinary)] = np.nan
    return replace(series, values=np.where(has_unusual_inputs(series), series.values, values))


def _at_another_level(levels: Floats, year: int) -> NDArray[np.bool_]:
    """Which weeks or months were far above or below the present, and not because of the season."""
    other = np.zeros(len(levels), bool)
    known = np.flatnonzero(~np.isnan(levels))
    if len(known) < 4 or not levels[known].any():
        return other
    present, newest = np.median(levels[known[-3:]]), levels[known[-1]]
    if max(newest, present) > np.exp(FAR_LEVEL) * min(newest, present):  # typos have been screened out by now
        present = newest
    tiny = levels[known].max() / 1000
    distance = np.log((levels + tiny) / (present + tiny))
    year = max(year, 2)
    edges = np.flatnonzero(np.diff(np.abs(distance[known]) > ANOTHER_LEVEL, prepend=False, append=False))
    if len(edges) / 2 > 3 + 2 * len(known) / year:  # the hub's level always swings this much
        return other
    # The longest come first: what lies within a collapse is no evidence about the same season of another year.
    for begin, end in sorted(edges.reshape(-1, 2), key=lambda edge: edge[0] - edge[1]):
        if end < len(known) and not _is_seasonal(distance, known[begin:end], year):
            # Traffic takes some weeks to settle after a long break. They go too, once there are enough others.
            settling = min((end - begin) // 4, year // 8, (len(known) - end) // 4)
            span = slice(known[begin - 1] + 1 if begin else 0, known[end + settling])
            other[span], distance[span] = True, np.nan
    return other


def _is_seasonal(distance: Floats, span: NDArray[np.intp], year: int) -> bool:
    if span[-1] - span[0] >= year - 1:
        return False
    before, after = (np.abs(at(distance, span + shift) - distance[span]) for shift in (-year, year))
    from_other_years = np.fmin(before, after)
    if np.isnan(from_other_years).all():
        return bool(np.median(np.abs(distance[span])) < FAR_LEVEL)
    return bool(np.nanmedian(from_other_years) < SAME_LEVEL)


def _closed_days(series: Series, ordinary: Floats) -> NDArray[np.bool_]:
    per_day, steps = series.frequency.per_day, np.arange(len(series))
    usual = row_medians(at(ordinary, steps[:, None] + series.frequency.season * np.array([-3, -2, -1, 1, 2, 3])))
    lead = series.first_slot
    seen, expected = (row_means(as_rows(part, per_day, lead)) for part in both_known(ordinary, usual))
    closed = ratio(seen, expected) < CLOSED_BELOW
    if closed.sum() > 3 + len(closed) / 20 or closed[-5:].all():  # an irregular hub, or more than a short closure
        closed[:] = False
    return np.repeat(closed, per_day)[lead : lead + len(series)]
