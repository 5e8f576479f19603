"""Statistics that skip unknown values, and give NaN without a warning where nothing is known."""

import numpy as np

from wayvane_models.flow.data.frequency import Floats, Steps


def at(values: Floats, steps: Steps) -> Floats:
    """The values at the steps, which may lie outside the array."""
    return np.where((steps >= 0) & (steps < len(values)), values.take(steps, mode="clip"), np.nan)


def both_known(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Each, where the other is known too."""
    return one + 0 * other, other + 0 * one


def ratio(above: Floats, below: Floats | Steps) -> Floats:
    return above / np.where(below > 0, below, np.nan)


def row_means(values: Floats) -> Floats:
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def row_medians(values: Floats) -> Floats:
    ordered, count = np.sort(values), (~np.isnan(values)).sum(axis=1)
    rows = np.arange(len(values))
    return (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2


def window_means(values: Floats, ends: Steps, width: int) -> Floats:
    """The mean of the `width` values before each end."""
    sums, counts = (np.concatenate([[0], np.nancumsum(part)]) for part in (values, ~np.isnan(values)))
    ends, begins = ends.clip(0, len(values)), (ends - width).clip(0, len(values))
    return ratio(sums[ends] - sums[begins], counts[ends] - counts[begins])


def as_rows(values: Floats, width: int, lead: int) -> Floats:
    """Rows of `width` values, the first of which begins with `lead` unknown ones."""
    return np.pad(values, (lead, -(lead + len(values)) % width), constant_values=np.nan).reshape(-1, width)


def standardised(columns: Floats, known: int) -> Floats:
    """By the first so many rows. A column that does not vary in those is 0."""
    centred = columns - row_means(columns[:known].T)
    spread = np.sqrt(row_means(centred[:known].T ** 2))
    return np.where(spread > 1e-9 * (1 + np.abs(row_means(columns[:known].T))), ratio(centred, spread), 0)
