"""One period's matrix. Backtests and requests both come through here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Union

import numpy as np
import polars as pl

from wayvane_models.cards.arrays import Floats, Mask, listed, row_shares
from wayvane_models.cards.balancing import residual
from wayvane_models.cards.calibration import GUESS_ERRORS, LEVELS, Errors, rule_of_thumb, widths_at
from wayvane_models.cards.constraints import CONVERGED, Constraints
from wayvane_models.cards.data.history import MAX_CITIES, History, Measure
from wayvane_models.cards.method import Method
from wayvane_models.cards.methods.bp import Bp
from wayvane_models.cards.model import BASELINE, GIVEN, Model
from wayvane_models.cards.new_cities import with_every_row, with_new_cities
from wayvane_models.cards.settlement import in_cents, net_positions
from wayvane_models.core.frames import Frame, When, as_day, given_back, remarks
from wayvane_models.errors import InputError
from wayvane_models.names import folded

if TYPE_CHECKING:
    import pandas as pd

Totals: TypeAlias = Union[Mapping[str, float], "pd.Series"]
GIVEN_SHARE = 0.8
"""A side's totals count as given if they cover so much of the traffic."""


@dataclass(frozen=True)
class Query:
    period: date | None = None
    """A day in it. By default, the period after the latest matrix."""
    issued: Mapping[str, float] = field(default_factory=dict)
    spent: Mapping[str, float] = field(default_factory=dict)
    cells: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """The known transactions, by issuer and city of use."""
    tolerance: float = 0.02
    """The largest share by which the two sides' sums may differ."""
    measure: Measure | None = None
    """Of the totals, the cells and the answer. By default transactions, unless the matrices have only amounts."""
    threshold: float | None = None
    """For `bp`."""

    def spelled_as(self, cities: Sequence[str]) -> Self:
        """With the known cities under their known spellings, and each new one under its first."""
        spellings = {folded(city): city for city in cities}

        def spelled(city: str) -> str:
            return spellings.setdefault(folded(city), city)

        issued, spent = ({spelled(city): total for city, total in side.items()} for side in (self.issued, self.spent))
        cells = {(spelled(issuer), spelled(city)): value for (issuer, city), value in self.cells.items()}
        if len(issued) + len(spent) + len(cells) < len(self.issued) + len(self.spent) + len(self.cells):
            raise InputError("A city is given twice, in two spellings.")
        return replace(self, issued=issued, spent=spent, cells=cells)


@dataclass(frozen=True)
class Estimate:
    model: Model
    method: str
    period: date
    latest_period: date
    age: int
    """Of the latest matrix, in periods."""
    periods_a_year: float
    constraints: Constraints
    transactions: Floats
    shares: Floats
    latest: Floats
    guessed: Mask
    """The cities of which no matrix tells."""
    log_offset: float
    measure: Measure
    """With `amount`, `transactions` holds amounts."""
    diagnostics: dict[str, Any] | None
    unknown_cells: int

    @property
    def cities(self) -> list[str]:
        return self.constraints.cities

    @property
    def guessed_cities(self) -> list[str]:
        return list(compress(self.cities, self.guessed))

    @cached_property
    def residual(self) -> float:
        totals = self.constraints.totals
        return residual(self.transactions, *(totals.round(2) if self.measure == "amount" else totals))

    @property
    def converged(self) -> bool:
        return self.residual <= CONVERGED

    def ranges(self, level: float = 80) -> tuple[Floats, Floats]:
        """The bounds that hold each cell with a probability of `level` percent."""
        if not LEVELS[0] <= level <= LEVELS[-1]:
            raise InputError(f"level must be from {LEVELS[0]} to {LEVELS[-1]} percent, not {level}.")
        cells, totals = self.transactions, np.nan_to_num(self.constraints.totals, nan=np.inf)
        sizes, rough = np.log(cells + self.log_offset), rule_of_thumb(cells.max() + self.log_offset)
        widths = widths_at(self._errors() or [(1, rough)], max(self.age, 1), sizes, level)
        guessed = self.guessed[:, None] | self.guessed
        widths[guessed] = np.maximum(widths[guessed], np.interp(level, LEVELS, GUESS_ERRORS))
        widths[~np.isnan(self.constraints.cells) | (cells == 0)] = 0
        low, high = (cells + (cells + self.log_offset) * np.expm1(sign * widths) for sign in (-1, 1))
        return low.clip(0), np.maximum(np.minimum(high, np.minimum.outer(*totals)), cells)

    def net(self, level: float = 80) -> Floats:
        """As `net_positions` gives them."""
        return net_positions(
            self.transactions,
            *self.ranges(level),
            self.constraints.totals if self.converged else np.nan * self.constraints.totals,
        )

    def warnings(self) -> Iterator[str]:
        if done := self.constraints.reconciliation:
            sums = f"`issued` adds up to {done.issued:,.10g} and `spent` to {done.spent:,.10g}"
            yield f"{sums}, so `{done.side}` was scaled by {done.factor - 1:+.3%}."
        if not self.converged:
            one_sided = not Method.named(self.method).meets_both_sides
            cause = f"{self.method} meets one set of totals only" if one_sided else "balancing did not converge"
            yield f"A total is missed by {100 * self.residual:.3g}%: {cause}."
        if guessed := listed(self.guessed_cities):
            yield f"No matrix tells of {guessed}. Such a city's cells are a guess, and often wrong by half or more."
        if self.unknown_cells:
            yield f"{self.unknown_cells:,} cell(s) of the latest matrix are unknown, and are estimated from their rows."
        if not self.age:
            yield "The period's own matrix is stored, and the answer is that matrix, fitted to whatever was given."
        elif not self._errors():
            yield f"The ranges are a rule of thumb, since {self.method} has not been backtested on these matrices."
        if self.age > max(self.periods_a_year, 2):
            yield f"The latest matrix is {self.age} periods old."
        yield from self.model.choice.warnings(self.method)

    def table(self, level: float = 80) -> pl.DataFrame:
        """A row for each cell."""
        names, (issuer, city) = pl.Series(self.cities), np.indices(self.shares.shape).reshape(2, -1)
        low, high = self.ranges(level)
        matrices = {self.measure: self.transactions, "share": self.shares, "low": low, "high": high}
        return pl.DataFrame(
            {"period": self.period, "issuer": names[issuer], "city": names[city]}
            | {name: matrix.ravel() for name, matrix in matrices.items()}
            | {"guessed": self.guessed[issuer] | self.guessed[city]}
        ).with_columns(remarks(self.method, self.warnings()))

    def _errors(self) -> list[tuple[int, Errors]] | None:
        """The backtest's, with the same totals given."""
        sums = np.array([self.transactions.sum(axis=axis) for axis in (1, 0)])
        given = (sums * ~np.isnan(self.constraints.totals)).sum(axis=1) > GIVEN_SHARE * sums[0].sum()
        return self.model.errors.get(f"{self.method} {GIVEN[given.sum()]}")


def estimate(
    model: Model,
    history: History,
    period: When | None = None,
    *,
    issued: Totals | None = None,
    spent: Totals | None = None,
    cells: Mapping[tuple[str, str], float] | None = None,
    level: float = 80,
    method: str | None = None,
    measure: Measure | None = None,
) -> Frame:
    """A row for each issuer and city of use. The arguments are those of `Query`; totals may be a pandas Series."""
    sides = ({str(city): total for city, total in _counts(side).items()} for side in (issued, spent))
    query = Query(
        as_day(period, "period") if period else None, next(sides), next(sides), _counts(cells), measure=measure
    )
    return given_back(predict(model, history, query, method).table(level), history.is_pandas)


def predict(model: Model, history: History, query: Query, method: str | None = None) -> Estimate:
    """From the matrices and totals up to the query's period. What the query gives replaces what is stored."""
    history, measure = history.in_measure(query.measure)
    model = model.in_measure(measure)
    asked, query = model.method(method), query.spelled_as(history.cities)
    if query.threshold is not None:
        if not isinstance(asked, Bp):
            raise InputError("`threshold` goes with the method bp.")
        asked = Bp(query.threshold)
    period = history.periods.number(query.period) if query.period else int(history.matrix_periods.max(initial=0)) + 1
    past = history.through(period, period)
    matrices = past.matrices()
    age = period - int(matrices.periods[-1])
    used = asked if age else model.method(BASELINE)
    constraints, old = _constraints(past, period, query)

    seed = with_new_cities(
        used.pattern(past, period, given := constraints.totals[:, old]), old, np.fmax(*constraints.totals)
    )
    guessed = ~old | (~seed.any(axis=1) & (constraints.totals[0] > 0))
    rows = with_every_row(seed)
    seed = np.where(guessed[:, None], rows, seed)
    constraints = constraints.reconciled(seed, query.tolerance)
    transactions = constraints.met_by(seed, used.meets_both_sides)
    if measure == "amount":
        sums = np.array([transactions.sum(axis=1), transactions.sum(axis=0)])
        met = np.where(np.isclose(sums, constraints.totals, CONVERGED, 0), constraints.totals, np.nan)
        transactions = in_cents(transactions, met, np.isnan(constraints.cells))
    latest = np.zeros_like(seed)
    latest[np.ix_(old, old)] = matrices.latest
    return Estimate(
        model,
        used.name,
        period=history.periods.start(period),
        latest_period=history.periods.start(period - age),
        age=age,
        periods_a_year=history.periods.per_year,
        constraints=constraints,
        transactions=transactions,
        shares=row_shares(np.where(transactions.any(axis=1, keepdims=True), transactions, rows)),
        latest=latest,
        guessed=guessed,
        log_offset=matrices.log_offset,
        measure=measure,
        unknown_cells=int(past.unknown[-1].sum()),
        diagnostics=used.diagnostics(past, period, given),
    )


def _counts(given: Any) -> dict[Any, float]:
    """NaN stands for unknown, as in pandas."""
    counts = {} if given is None else {name: float(count) for name, count in given.items() if count == count}
    if bad := [name for name, count in counts.items() if not 0 <= count < np.inf]:
        raise InputError(f"A count must be 0 or more, and that of {bad[0]} is {counts[bad[0]]}.")
    return counts


def _constraints(past: History, period: int, query: Query) -> tuple[Constraints, Mask]:
    """What is known of the period, and which of its cities the matrices tell of."""
    matrices, names = past.matrices(), past.cities
    old = [names[place] for place in matrices.cities]
    own_matrix, asked = matrices.periods[-1] == period, bool(query.issued or query.spent or query.cells)
    stored = past.totals[:, -1] if past.total_periods[-1] == period and not (own_matrix and asked) else ()
    sides = [dict(query.issued), dict(query.spent)]
    for side, totals in zip(sides, stored, strict=False):
        for index in np.flatnonzero((totals > 0) | (totals == 0) & np.isin(np.arange(len(names)), matrices.cities)):
            side.setdefault(names[index], totals[index])
    named = {*sides[0], *sides[1], *(city for pair in query.cells for city in pair)}
    silent = dict.fromkeys({names[index] for index in matrices.silent} - named, 0.0)
    sides, cities = [side | silent for side in sides], sorted({*old, *named, *silent})
    if len(cities) > MAX_CITIES:
        raise InputError(f"There are {len(cities):,} cities, and a matrix has at most {MAX_CITIES:,}.")

    place = {city: index for index, city in enumerate(cities)}
    is_old = np.isin(np.arange(len(cities)), [place[city] for city in old])
    totals = np.array([[side.get(city, np.nan) for city in cities] for side in sides], float)
    cells = np.full((len(cities), len(cities)), np.nan)
    if own_matrix and not asked:
        cells[np.ix_(is_old, is_old)] = past.matrix_of(period, old)
    for (issuer, city), transactions in query.cells.items():
        cells[place[issuer], place[city]] = transactions
    no_cards = np.flatnonzero(is_old)[~matrices.issues]
    totals[0, no_cards] = np.fmax(totals[0, no_cards], np.nansum(cells[no_cards], axis=1))
    return Constraints(cities, totals, cells), is_old
