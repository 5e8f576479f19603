"""The shape of the year, which a new weekly or monthly hub borrows from the older hubs of its calendars."""

from collections.abc import Sequence

import numpy as np

from wayvane_models.flow.data.arrays import ratio, row_means, row_medians, window_means
from wayvane_models.flow.data.frequency import DAY, Floats, Steps
from wayvane_models.flow.data.series import Series

Shapes = dict[str, list[float]]
"""By calendars, the traffic of each week or month over the year's mean."""


def is_new(series: Series) -> bool:
    return series.frequency.hours >= 168 and len(series.known()) < 2 * series.frequency.season


def shapes_of(hubs: Sequence[Series]) -> Shapes:
    found: dict[str, list[Floats]] = {}
    for hub in hubs:
        if hub.frequency.hours < 168 or hub.frequency.season < 2 or is_new(hub):
            continue
        season, steps = hub.frequency.season, np.arange(len(hub))
        steps = steps[season // 2 : -season // 2][-4 * season :]
        relative = ratio(hub.values[steps], window_means(hub.values, steps + season // 2, season))
        by_slot = np.where(_slots(hub, steps) == np.arange(season)[:, None], relative, np.nan)
        found.setdefault(" ".join(hub.calendars), []).append(row_means(by_slot))
    medians = {calendars: row_medians(np.column_stack(shapes)) for calendars, shapes in found.items()}
    return {calendars: np.nan_to_num(shape, nan=1).clip(0.2).tolist() for calendars, shape in medians.items()}


def borrowed(shapes: Shapes, series: Series, horizon: int) -> Floats:
    """A factor for each step, known and ahead: all ones for a hub that has no need of them, or no lender."""
    steps, shape = np.arange(len(series) + horizon), shapes.get(" ".join(series.calendars))
    return np.take(shape, _slots(series, steps)) if shape and is_new(series) else np.ones(len(steps))


def _slots(series: Series, steps: Steps) -> Steps:
    days = series.first_days(steps)
    middles = (days - days.astype("M8[Y]")) / DAY + series.frequency.hours / 48
    return (middles * series.frequency.season // 365.25).astype(int) % series.frequency.season
