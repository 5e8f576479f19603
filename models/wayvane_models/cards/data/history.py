"""The known matrices and totals, as arrays."""

from collections.abc import Sequence
from copy import copy
from datetime import date
from typing import Literal, Self

import numpy as np
import polars as pl

from wayvane_models.cards.arrays import Floats, Indices, Mask, cross_city
from wayvane_models.cards.data.matrices import GONE_AFTER, Matrices, active
from wayvane_models.cards.data.periods import Periods
from wayvane_models.core.frames import Frame, as_polars, is_pandas
from wayvane_models.errors import InputError

MAX_CITIES = 2000
MAX_CELLS = 16_000_000
"""Of all matrices together. Beyond it, the oldest are not read."""

Measure = Literal["transactions", "amount"]
IN_MONEY = {"issued": "issued_amount", "spent": "spent_amount"}
CARDS = {"period": pl.Date, "issuer": pl.String, "city": pl.String, "transactions": pl.Float64}
TOTALS = {"period": pl.Date, "city": pl.String, "issued": pl.Float64, "spent": pl.Float64}


class History:
    """Takes the columns of `cards` and of `card-totals`, in any order of rows."""

    cube: Floats
    """By period, issuer and city of use. The row of an issuer that is unknown in a period is NaN."""
    total_periods: Indices
    """The periods with a matrix or with totals."""
    totals: Floats
    """`issued` and `spent`, each by period and city; NaN where unknown. A matrix's own sums come first."""

    unknown: Mask
    """The cells of the cube that were marked as missing, and hold a guess."""
    amounts: "History | None" = None
    """The same in money, if any matrix has amounts."""

    def __init__(self, cards: Frame, totals: Frame | None = None) -> None:
        self.is_pandas = is_pandas(cards)
        cards = as_polars(cards, CARDS | {"amount": pl.Float64}, required=["period", "issuer", "city"])
        totals = pl.DataFrame(schema=TOTALS) if totals is None else totals
        totals = as_polars(totals, TOTALS | dict.fromkeys(IN_MONEY.values(), pl.Float64), ["period", "city"])
        if cards["amount"].is_not_null().any():
            in_money = (
                cards.select(*list(CARDS)[:3], transactions="amount"),
                totals.select("period", "city", **IN_MONEY),
            )
            self.amounts = History(*in_money)
        if cards["transactions"].has_nulls():
            cards = cards.filter(pl.col("transactions").is_not_null().any().over("period", "issuer"))
        totals = totals.filter(pl.any_horizontal(pl.col("issued", "spent").is_not_null()))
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
            cube[cells] = cards["transactions"].to_numpy()
        self.unknown = np.isnan(cube) & ~np.isnan(cube).all(axis=2, keepdims=True)
        _guess(cube, self.unknown)
        sums = np.full((2, len(total_periods), len(cities)), np.nan)
        if len(totals):
            when, where = places(totals, total_periods, "city")
            sums[:, when, where] = totals["issued", "spent"].to_numpy().T
        rows, own = np.searchsorted(total_periods, matrix_periods), _sums(cube)
        own[np.array([self.unknown.any(axis=2), self.unknown.any(axis=1)])] = np.nan
        sums[:, rows] = np.where(np.isnan(own), sums[:, rows], own)
        self.cities, self.periods, self.matrix_periods, self.cube = cities, periods, matrix_periods, cube
        self.total_periods, self.totals = total_periods, sums
        self._newest: dict[int, Matrices] = {}

    @classmethod
    def of_matrix(cls, cities: Sequence[str], matrix: Floats) -> Self:
        """One matrix, of no particular period."""
        names, (issuer, city) = pl.Series(cities, dtype=pl.Categorical), np.indices(matrix.shape).reshape(2, -1)
        cells = {"issuer": names[issuer], "city": names[city], "transactions": matrix.ravel()}
        return cls(pl.DataFrame(cells).with_columns(period=date(2000, 1, 1)))

    def through(self, matrices: int, totals: int) -> Self:
        """What is known while the matrices reach one period, and the totals another."""
        known, kept, summed = copy(self), self.matrix_periods <= matrices, self.total_periods <= totals
        known.matrix_periods, known.cube = self.matrix_periods[kept], self.cube[: kept.sum()]
        known.unknown = self.unknown[: kept.sum()]
        known.total_periods, known.totals = self.total_periods[summed], self.totals[:, : summed.sum()]
        return known

    def matrix_of(self, period: int, cities: Sequence[str]) -> Floats:
        places = np.searchsorted(np.array(self.cities, object), cities)
        place = np.searchsorted(self.matrix_periods, period)
        return np.where(self.unknown[place], np.nan, self.cube[place])[np.ix_(places, places)]

    def in_measure(self, measure: Measure | None) -> tuple["History", Measure]:
        """By default in transactions, unless the matrices have only amounts."""
        if measure == "transactions" or (measure is None and (len(self.cube) or not self.amounts)):
            return self, "transactions"
        if self.amounts is None:
            raise InputError("No matrix has amounts. Import one with an `amount` for each cell.")
        return self.amounts, "amount"

    def matrices(self) -> Matrices:
        """Prepared when first needed. Only the last one asked for is kept, since each is as large as the cube."""
        if len(self.cities) > MAX_CITIES:
            raise InputError(f"{len(self.cities):,} cities are stored, and a matrix has at most {MAX_CITIES:,}.")
        if not len(self.cube):
            raise InputError("No matrix is known of the period or an earlier one.")
        if (found := self._newest.get(len(self.cube))) is None:
            found = Matrices(self.matrix_periods, self.cube)
            self._newest.clear()
            self._newest[len(self.cube)] = found
        return found


def _guess(cube: Floats, unknown: Mask) -> None:
    """A missing cell keeps the share that it had in its row before, or else takes that of the other rows."""
    for period, issuer in np.argwhere(unknown.any(axis=2)).tolist():
        row, gaps = cube[period, issuer], unknown[period, issuer]
        earlier = [each for each in cube[:period, issuer] if not np.isnan(each).any()]
        like = earlier[-1] if earlier else _usual_row(cube[period], issuer)
        row[gaps] = like[gaps] * (row[~gaps].sum() / like[~gaps].sum() if like[~gaps].any() else bool(earlier))


def _usual_row(matrix: Floats, issuer: int) -> Floats:
    """As the other issuers' cards are used, at home and away."""
    known = np.nan_to_num(matrix)
    row = cross_city(known).sum(axis=0) + 1e-9
    row[issuer] = 0
    row[issuer] = row.sum() * known.trace() / max(cross_city(known).sum(), 1e-9)
    return row


def _sums(cube: Floats) -> Floats:
    """A city's sums are unknown until it has joined, and a column's while a recent issuer is missing."""
    issued = cube.sum(axis=2)
    spent = np.array([np.nansum(matrix, axis=0) for matrix in cube]).reshape(issued.shape)
    known = ~np.isnan(issued)
    for period in range(len(cube)):
        if (known[max(period - GONE_AFTER + 1, 0) : period] & ~known[period]).any():
            spent[period] = np.nan
    return np.where(np.logical_or.accumulate(active(cube)), [issued, spent], np.nan)
