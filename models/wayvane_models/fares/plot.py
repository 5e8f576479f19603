"""Forecasts as a figure."""

from typing import TYPE_CHECKING

import polars as pl

from wayvane_models.core.frames import Frame, as_polars
from wayvane_models.core.plots import panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(table: Frame) -> "Figure":
    """A panel for each route in a table from `forecast`: each departure's price, and its forecast furthest ahead."""
    types = {"departure_date": pl.Date, "date": pl.Date, **dict.fromkeys(("price", "p10", "p50", "p90"), pl.Float64)}
    route = ["origin", "destination", "cabin", "currency"]
    rows = as_polars(table, types, required=[*types, *route]).sort(
        *route, "departure_date", "price", -pl.col("date").cast(pl.Int32)
    )
    drawn, routes = panels(rows.unique([*route, "departure_date"], keep="first", maintain_order=True), route)
    for axes, cheapest in routes:
        axes.fill_between(*cheapest["departure_date", "p10", "p90"], alpha=0.2, lw=0, label="80% band")
        axes.plot(*cheapest["departure_date", "p50"], label="forecast")
        axes.plot(*cheapest["departure_date", "price"], ".", color="0.2", label="lowest price now")
        axes.legend()
    return drawn
