"""Tables whose headers are data: a column for each hub, or a matrix of cities."""

import numpy as np
import polars as pl

from wayvane.ingest import numbers
from wayvane.ingest.sheets import ROW, SPILL

ROUNDING = 0.01


def lengthened(rows: pl.LazyFrame, labels: dict[str, str], kept: list[str]) -> pl.LazyFrame:
    """A row for each cell of the labelled columns, with its label as `variable` and itself as `value`."""
    schema = rows.collect_schema()
    common = pl.Float64 if all(schema[n].is_numeric() or schema[n] == pl.Null for n in labels) else pl.String
    long = rows.cast(dict.fromkeys(labels, common)).unpivot(list(labels), index=[ROW, SPILL, *kept])
    return long.with_columns(pl.col("variable").replace_strict(labels))


def without_totals(rows: pl.LazyFrame, labels: dict[str, str], name: str) -> tuple[pl.LazyFrame, dict[str, str]]:
    """A matrix ends before a row or column that adds up those before it, and whose name is not on the other side."""
    table = rows.filter(pl.any_horizontal(pl.col(list(labels)).is_not_null())).collect()
    down, across = table[name].cast(pl.String).str.strip_chars().to_list(), list(labels.values())
    text = numbers.bare(pl.col(list(labels)).cast(pl.String))
    readings = [table.select(numbers.parse_number(text, mark)).to_numpy() for mark in numbers.OTHER]
    fewest_gaps = min(np.isnan(cells).sum() for cells in readings)
    readings = [np.nan_to_num(cells) for cells in readings if np.isnan(cells).sum() == fewest_gaps]
    height = min(_cities(cells, down, across) for cells in readings)
    width = min(_cities(cells[:height].T, across, down[:height]) for cells in readings)
    return table.head(height).lazy(), dict(list(labels.items())[:width])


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
