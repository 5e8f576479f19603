"""Tables whose headers are data: a column for each hub, or a matrix of cities."""

import numpy as np
import polars as pl

from wayvane.ingest import numbers, totals
from wayvane.ingest.kind import Cell
from wayvane.ingest.sheets import as_text
from wayvane_models.names import folded

ROUNDING = 0.01


def lengthened(rows: pl.DataFrame, labels: dict[str, str]) -> pl.DataFrame:
    """A row for each cell of the labelled columns, with its label as `variable` and itself as `value`."""
    if all(rows.schema[place].is_numeric() or rows.schema[place] == pl.Null for place in labels):
        rows = rows.cast(dict.fromkeys(labels, pl.Float64))
    else:
        rows = rows.with_columns(as_text(rows[place]) for place in labels)
    long = rows.unpivot(list(labels), index=[name for name in rows.columns if name not in labels])
    return long.with_columns(pl.col("variable").replace_strict(labels))


def margins(table: pl.DataFrame, labels: dict[str, str], name: str) -> tuple[pl.Series, list[str]]:
    """The rows and columns that follow a matrix: from one that adds up those before it, all that name no city."""
    table = table.with_columns(as_text(table[place]) for place in (name, *labels))
    down, across = [folded(each or "") for each in table[name]], list(map(folded, labels.values()))
    text = pl.select(
        numbers.bare(pl.lit(pl.concat(table[place] for place in labels)).str.strip_chars(), Cell.COUNT)
    ).to_series()
    parsed = (pl.select(numbers.parse_number(pl.lit(text), mark)).to_series() for mark in numbers.OTHER)
    readings = [cells.to_numpy().reshape(len(labels), len(table)).T for cells in parsed]
    fewest_gaps = min(np.isnan(cells).sum() for cells in readings)
    subtotals = np.logical_or.outer(totals.are_labels(down), totals.are_labels(across))
    readings = [np.nan_to_num(cells) * ~subtotals for cells in readings if np.isnan(cells).sum() == fewest_gaps]
    height = min(_cities(cells, down, across) for cells in readings)
    width = min(_cities(cells[:height].T, across, down[:height]) for cells in readings)
    rows = pl.Series([n >= height and each not in across[:width] for n, each in enumerate(down)], dtype=pl.Boolean)
    return rows, [place for place, each in list(zip(labels, across, strict=True))[width:] if each not in down[:height]]


def _cities(cells: np.ndarray, names: list[str], opposite: list[str]) -> int:
    """The number of rows before the totals. They are checked in the columns of the cities so far."""
    for count, name in enumerate(names):
        if count > 1 and name not in opposite:
            shared = cells[:, np.isin(opposite, names[:count])]
            sums = shared[:count].sum(0)
            uncalculated = not cells[count:].any()  # formulas that were saved without their results
            if sums.any() and (uncalculated or np.allclose(shared[count], sums, rtol=ROUNDING, atol=count**0.5)):
                return count
    return len(names)
