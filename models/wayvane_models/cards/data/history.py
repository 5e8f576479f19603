"""The known matrices and totals, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from wayvane_models.cards.arrays import CardsError, Floats, Indices
from wayvane_models.cards.data.matrices import GONE_AFTER, Matrices, active
from wayvane_models.cards.data.periods import Periods
from wayvane_models.core.frames import Frame, as_polars

MAX_CITIES = 2000
MAX_CELLS = 16_000_000
"""Of all matrices together. Beyond it, the oldest are not read."""


@dataclass(frozen=True, eq=False)
class History:
    cities: list[str]
    periods: Periods
    matrix_periods: Indices
    cube: Floats
    """By period, issuer and city of use. The row of an issuer that is unknown in a period is NaN."""
    total_periods: Indices
    """The periods with a matrix or with totals."""
    totals: Floats
    """`issued` and `spent`, each by period and city; NaN where unknown. A matrix's own sums come first."""
    _newest: dict[int, Matrices] = field(default_factory=dict)

    @classmethod
    def of(cls, cards: Frame, totals: Frame | None = None) -> Self:
        """From the columns of `cards` and `card-totals`, in any order of rows."""
        totals = pl.concat([NO_TOTALS, *([] if totals is None else [as_polars(totals)])], how="diagonal_relaxed")
        cards, totals = (rows.with_columns(pl.col("period").cast(pl.Date)) for rows in (as_polars(cards), totals))
        named = (cards["issuer"], cards["city"], totals["city"])
        cities = sorted({str(city) for column in named for city in column.unique().cast(pl.String)})
        dates = sorted({*cards["period"].unique(), *totals["period"].unique()})
        periods = Periods.of(dates or [date.min])
        numbers = {day: periods.number(day) for day in dates}
        total_periods = np.unique(np.array(list(numbers.values()), int))
        kept = MAX_CELLS // max(len(cities), 1) ** 2 if len(cities) <= MAX_CITIES else 0
        matrix_periods = np.unique(np.array([numbers[day] for day in cards["period"].unique()], int))[::-1][:kept][::-1]

        def places(rows: pl.DataFrame, among: Indices, *columns: str) -> tuple[Indices, ...]:
            when = np.searchsorted(among, rows["period"].replace_strict(numbers, return_dtype=pl.Int64).to_numpy())
            return when, *(rows[column].cast(pl.Enum(cities)).to_physical().to_numpy() for column in columns)

        cube = np.full((len(matrix_periods), len(cities), len(cities)), np.nan)
        if len(cube):
            cards = cards.filter(pl.col("period") >= periods.start(int(matrix_periods[0])))
            cells = places(cards, matrix_periods, "issuer", "city")
            cube[cells[:2]] = 0
            cube[cells] = cards["transactions"].fill_null(0).to_numpy()
        sums = np.full((2, len(total_periods), len(cities)), np.nan)
        if len(totals):
            when, where = places(totals, total_periods, "city")
            sums[:, when, where] = totals["issued", "spent"].to_numpy().T
        rows, own = np.searchsorted(total_periods, matrix_periods), _sums(cube)
        sums[:, rows] = np.where(np.isnan(own), sums[:, rows], own)
        return cls(cities, periods, matrix_periods, cube, total_periods, sums)

    @classmethod
    def of_matrix(cls, cities: Sequence[str], matrix: Floats) -> Self:
        """One matrix, of no particular period."""
        order, only = np.argsort(np.array(cities, object)), np.array([0])
        cube = matrix[np.ix_(order, order)][None]
        return cls(sorted(cities), Periods.of([date.min]), only, cube, only, _sums(cube))

    def through(self, matrices: int, totals: int) -> Self:
        """What is known while the matrices reach one period, and the totals another."""
        kept, summed = self.matrix_periods <= matrices, self.total_periods <= totals
        return replace(
            self,
            matrix_periods=self.matrix_periods[kept],
            cube=self.cube[: kept.sum()],
            total_periods=self.total_periods[summed],
            totals=self.totals[:, : summed.sum()],
        )

    def matrices(self) -> Matrices:
        """Prepared when first needed. Only the last one asked for is kept, since each is as large as the cube."""
        if len(self.cities) > MAX_CITIES:
            raise CardsError(f"{len(self.cities):,} cities are stored, and a matrix has at most {MAX_CITIES:,}.")
        if not len(self.cube):
            raise CardsError("No matrix is known of the period or an earlier one.")
        if (found := self._newest.get(len(self.cube))) is None:
            found = Matrices(self.matrix_periods, self.cube)
            self._newest.clear()
            self._newest[len(self.cube)] = found
        return found


NO_TOTALS = pl.DataFrame(schema={"period": pl.Date, "city": pl.String, "issued": pl.Float64, "spent": pl.Float64})


def _sums(cube: Floats) -> Floats:
    """A city's sums are unknown until it has joined, and a column's while a recent issuer is missing."""
    issued = cube.sum(axis=2)
    spent = np.array([np.nansum(matrix, axis=0) for matrix in cube]).reshape(issued.shape)
    known = ~np.isnan(issued)
    for period in range(len(cube)):
        if (known[max(period - GONE_AFTER + 1, 0) : period] & ~known[period]).any():
            spent[period] = np.nan
    return np.where(np.logical_or.accumulate(active(cube)), [issued, spent], np.nan)
