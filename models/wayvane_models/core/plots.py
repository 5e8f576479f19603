"""Figures for a notebook. They need the `plot` extra."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import polars as pl

from wayvane_models.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PANELS = 8
"""Of a longer table, the first groups are drawn."""


def figure(panels: int = 1, height: float = 2.6) -> "tuple[Figure, list[Any]]":
    if not find_spec("matplotlib"):
        raise ImportError("Plots need the plot extra. In Wayvane's folder, run: pip install '.[plot]'")
    from matplotlib import pyplot

    drawn, axes = pyplot.subplots(panels, figsize=(9, height * panels), squeeze=False, layout="constrained")
    pyplot.close(drawn)  # or a notebook would show it twice
    return drawn, list(axes.ravel())


def panels(table: pl.DataFrame, by: Sequence[str]) -> "tuple[Figure, Iterator[tuple[Any, pl.DataFrame]]]":
    """A titled panel for each group of rows."""
    if table.is_empty():
        raise InputError("The table has no rows to plot.")
    names = table.select(by).unique(maintain_order=True).head(MAX_PANELS)
    groups = table.join(names, on=list(by), how="semi", nulls_equal=True).partition_by(by)
    drawn, axes = figure(len(groups))
    for panel, group in zip(axes, groups, strict=True):
        panel.set_title(" ".join(str(name) for name in group.select(by).row(0) if name), loc="left", parse_math=False)
    return drawn, zip(axes, groups, strict=True)
