"""One period's matrix. Backtests and requests both come through here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self

import numpy as np

from wayvane_models.cards.arrays import CardsError, Floats, Mask, row_shares
from wayvane_models.cards.balancing import residual
from wayvane_models.cards.calibration import GUESS_ERRORS, LEVELS, rule_of_thumb, widths_at
from wayvane_models.cards.constraints import CONVERGED, Constraints
from wayvane_models.cards.data.history import MAX_CITIES, History
from wayvane_models.cards.methods.bp import bp_shares
from wayvane_models.cards.methods.kriging import Kriging
from wayvane_models.cards.model import BASELINE, BP, GIVEN, KRIGING, CardsModel
from wayvane_models.cards.new_cities import with_every_row, with_new_cities
from wayvane_models.names.spelling import folded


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

    def spelled_as(self, cities: Sequence[str]) -> Self:
        """With the known cities under their known spellings, and each new one under its first."""
        spellings = {folded(city): city for city in cities}

        def spelled(city: str) -> str:
            return spellings.setdefault(folded(city), city)

        issued, spent = ({spelled(city): total for city, total in side.items()} for side in (self.issued, self.spent))
        cells = {(spelled(issuer), spelled(city)): value for (issuer, city), value in self.cells.items()}
        if len(issued) + len(spent) + len(cells) < len(self.issued) + len(self.spent) + len(self.cells):
            raise CardsError("A city is given twice, in two spellings.")
        return replace(self, issued=issued, spent=spent, cells=cells)


@dataclass(frozen=True)
class Estimate:
    method: str
    period: date
    latest_period: date
    age: int
    """Of the latest matrix, in periods."""
    constraints: Constraints
    transactions: Floats
    shares: Floats
    latest: Floats
    guessed: Mask
    residual: float
    log_offset: float

    @property
    def cities(self) -> list[str]:
        return self.constraints.cities

    @property
    def converged(self) -> bool:
        return self.residual <= CONVERGED

    @property
    def errors_key(self) -> str:
        """A side counts as given if most transactions are."""
        sums = np.array([self.transactions.sum(axis=axis) for axis in (1, 0)])
        given = (sums * ~np.isnan(self.constraints.totals)).sum(axis=1) > 0.8 * sums[0].sum()
        return f"{self.method} {GIVEN[given.sum()]}"

    def ranges(self, model: CardsModel, level: float = 80) -> tuple[Floats, Floats]:
        """The bounds that hold each cell with a probability of `level` percent."""
        cells, totals = self.transactions, np.nan_to_num(self.constraints.totals, nan=np.inf)
        sizes, rough = np.log(cells + self.log_offset), rule_of_thumb(cells.max() + self.log_offset)
        widths = widths_at(model.errors.get(self.errors_key) or [(1, rough)], max(self.age, 1), sizes, level)
        guessed = self.guessed[:, None] | self.guessed
        widths[guessed] = np.maximum(widths[guessed], np.interp(level, LEVELS, GUESS_ERRORS))
        widths[~np.isnan(self.constraints.cells) | (cells == 0)] = 0
        low, high = (cells + (cells + self.log_offset) * np.expm1(sign * widths) for sign in (-1, 1))
        return low.clip(0), np.maximum(np.minimum(high, np.minimum.outer(*totals)), cells)


def estimate(history: History, query: Query, model: CardsModel | None = None, method: str | None = None) -> Estimate:
    """From the matrices and totals up to the query's period. What the query gives replaces what is stored."""
    model, query = model or CardsModel(), query.spelled_as(history.cities)
    period = history.periods.number(query.period) if query.period else int(history.matrix_periods.max(initial=0)) + 1
    past = history.through(period, period)
    matrices = past.matrices()
    age = period - int(matrices.periods[-1])
    method = (method or model.method) if age else BASELINE
    constraints, old = _constraints(past, period, query)

    pattern = _pattern(method, past, period, constraints.totals[:, old], model)
    seed = with_new_cities(pattern, old, np.fmax(*constraints.totals))
    guessed = ~old | (~seed.any(axis=1) & (constraints.totals[0] > 0))
    rows = with_every_row(seed)
    seed = np.where(guessed[:, None], rows, seed)
    constraints = constraints.reconciled(seed, query.tolerance)
    transactions = constraints.met_by(seed, both_sides=method in (KRIGING, BASELINE))
    shares = row_shares(np.where(transactions.any(axis=1, keepdims=True), transactions, rows))
    latest = np.zeros_like(seed)
    latest[np.ix_(old, old)] = matrices.latest
    start, missed = history.periods.start, residual(transactions, *constraints.totals)
    return Estimate(
        method,
        start(period),
        start(period - age),
        age,
        constraints,
        transactions,
        shares,
        latest,
        guessed,
        missed,
        matrices.log_offset,
    )


def _pattern(method: str, past: History, period: int, given: Floats, model: CardsModel) -> Floats:
    matrices = past.matrices()
    if method == KRIGING:
        return Kriging(past, period, given).matrix(model.variograms)
    if method == BP:
        later = (past.total_periods > matrices.periods[-1]) & (past.total_periods < period)
        totals = np.concatenate([past.totals[:, later][..., matrices.cities], given[:, None]], axis=1)
        totals[0][:, ~matrices.issues] = 0
        whole = ~np.isnan(totals).any(axis=(0, 2))
        return bp_shares(matrices.latest, *totals[:, whole]) * matrices.latest.sum(axis=1, keepdims=True)
    return matrices.latest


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
        raise CardsError(f"There are {len(cities):,} cities, and a matrix has at most {MAX_CITIES:,}.")

    place = {city: index for index, city in enumerate(cities)}
    is_old = np.isin(np.arange(len(cities)), [place[city] for city in old])
    totals = np.array([[side.get(city, np.nan) for city in cities] for side in sides], float)
    cells = np.full((len(cities), len(cities)), np.nan)
    if own_matrix and not asked:
        cells[np.ix_(is_old, is_old)] = past.cube[-1][np.ix_(matrices.cities, matrices.cities)]
    for (issuer, city), transactions in query.cells.items():
        cells[place[issuer], place[city]] = transactions
    no_cards = np.flatnonzero(is_old)[~matrices.issues]
    totals[0, no_cards] = np.fmax(totals[0, no_cards], np.nansum(cells[no_cards], axis=1))
    return Constraints(cities, totals, cells), is_old
