"""Forecasts as a figure."""

from typing import TYPE_CHECKING

import polars as pl

from wayvane_models.core.frames import LOCAL_TIME, Frame, as_polars
from wayvane_models.core.plots import panels
from wayvane_models.flow.data.history import History

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAST_HORIZONS = 4


def plot(table: Frame, history: History | None = None) -> "Figure":
    """A panel for each hub in a table from `forecast`, after its latest counts if the history is given."""
    types = {"hub": pl.String, "timestamp": LOCAL_TIME, "passengers": pl.Float64}
    drawn, hubs = panels(as_polars(table, types, required=types).drop_nulls("passengers"), ["hub"])
    for axes, points in hubs:
        if history:
            past = history.series(points["hub"][0]).tail(PAST_HORIZONS * len(points))
            axes.plot(past.times(past.ahead(len(past)) - len(past)), past.values, color="0.3")
        axes.plot(points["timestamp"], points["passengers"], color="C0")
        for level in (name.removeprefix("low_") for name in points.columns if name.startswith("low_")):
            axes.fill_between(*points["timestamp", f"low_{level}", f"high_{level}"], color="C0", alpha=0.2, lw=0)
        axes.set_ylabel("passengers")
    return drawn
