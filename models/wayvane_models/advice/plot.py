"""Advice as a figure."""

from typing import TYPE_CHECKING

import polars as pl

from wayvane_models.core.frames import Frame, as_polars
from wayvane_models.core.plots import panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(table: Frame) -> "Figure":
    """A panel for each route in a table from `advise`: each departure's price, marked buy or wait."""
    types = {"departure_date": pl.Date, "price": pl.Float64, "action": pl.String}
    route = ["origin", "destination", "cabin", "currency"]
    drawn, routes = panels(as_polars(table, types, required=[*types, *route]), route)
    for axes, rows in routes:
        for action, marker in (("buy", "o"), ("wait", "v")):
            axes.plot(*rows.filter(action=action)["departure_date", "price"], marker, markersize=4, label=action)
        axes.legend()
    return drawn
