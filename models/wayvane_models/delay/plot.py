"""Grades as a figure."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from wayvane_models.core.frames import Frame, as_polars
from wayvane_models.core.plots import figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#d9e6f2", "#f6d274", "#ee9a4d", "#d1543b", "#7d1d2c")


def plot(table: Frame) -> "Figure":
    """The chance of each grade for the flights in a table from `grade`, the likeliest to be late first."""
    graded = as_polars(table, {}, required=["probabilities", "late_probability"]).drop_nulls("late_probability")
    chances = np.array(graded.sort(-pl.col("late_probability"))["probabilities"].to_list()).reshape(-1, len(COLOURS))
    drawn, (axes,) = figure(height=4)
    edges, below = np.arange(len(chances) + 1), np.zeros(len(chances))
    for grade in reversed(range(len(COLOURS))):
        above = below + chances[:, grade]
        axes.stairs(above, edges, baseline=below, fill=True, color=COLOURS[grade], label=f"grade {grade}")
        below = above
    axes.set(xlabel="flights", ylabel="chance", xlim=(0, len(chances)), ylim=(0, 1))
    axes.legend(reverse=True)
    return drawn
