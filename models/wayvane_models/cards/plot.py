"""An estimate as a heat map."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from wayvane_models.core.frames import Frame, as_polars
from wayvane_models.core.plots import figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_NAMED = 50


def plot(table: Frame) -> "Figure":
    """The cross-city transactions in a table from `estimate`."""
    types = {"issuer": pl.String, "city": pl.String, "transactions": pl.Float64}
    cells = as_polars(table, types, required=types).filter(pl.col("issuer") != pl.col("city"))
    cities = sorted({*cells["issuer"], *cells["city"]})
    matrix = np.full((len(cities), len(cities)), np.nan)
    rows, columns = (cells[end].cast(pl.Enum(cities)).to_physical() for end in ("issuer", "city"))
    matrix[rows, columns] = cells["transactions"]
    drawn, (axes,) = figure(height=7)
    drawn.colorbar(axes.imshow(matrix, cmap="Blues"), label="transactions")
    axes.set(xlabel="city of use", ylabel="issuer")
    if len(cities) <= MAX_NAMED:
        axes.set_xticks(range(len(cities)), cities, rotation=90, parse_math=False)
        axes.set_yticks(range(len(cities)), cities, parse_math=False)
    return drawn
