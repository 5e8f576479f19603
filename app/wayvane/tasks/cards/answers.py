"""From a question about a period to its matrix."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from wayvane.errors import Invalid, TooLarge
from wayvane.ingest.writing import SHEET_ROWS
from wayvane.tasks.cards.schemas import CardsQuestion
from wayvane.tasks.replies import check_method, rounded
from wayvane.tasks.task import Context
from wayvane_models import cards
from wayvane_models.cards.arrays import Floats, cross_city, listed
from wayvane_models.cards.data.history import MAX_CITIES
from wayvane_models.cards.model import BASELINE, BP, CARRY_FORWARD, KRIGING

CardsContext = Context[cards.History, cards.CardsModel]
DIGITS = 14


def answer(question: CardsQuestion, context: CardsContext) -> dict[str, Any]:
    check_method(question.method, cards.METHODS)
    history, period = context.history, question.period
    if base := question.base:
        context, period = context.untrained(), None
        history = cards.History.of_matrix(base.cities, np.array(base.transactions))
    elif not history.cities:
        raise Invalid("No matrix is stored. Run `wayvane import cards FILE`, or send one as `base`.")
    model = context.model or cards.CardsModel(BASELINE if base else KRIGING)
    cells = {(issuer, city): value for issuer, row in question.known.items() for city, value in row.items()}
    cells |= {(city, city): value for city, value in question.local.items()}
    try:
        query = cards.Query(period, question.issued, question.spent, cells, question.tolerance)
        found = cards.estimate(history, query, model, question.method)
    except cards.CardsError as error:
        raise Invalid(str(error), cities=error.cities) from error

    largest, reconciliation = found.transactions.max(), found.constraints.reconciliation
    transactions = rounded(found.transactions, largest, DIGITS)
    low, high = (rounded(bound, largest, DIGITS) for bound in found.ranges(model, question.level))
    guessed = [city for city, is_guessed in zip(found.cities, found.guessed, strict=True) if is_guessed]
    return {
        "period": question.period if base else found.period,
        "latest_matrix": None if base else found.latest_period,
        "cities": found.cities,
        "shares": np.ascontiguousarray(found.shares.round(DIGITS)),
        "transactions": transactions,
        "ranges": {"level": question.level, "low": low, "high": high},
        "largest_flows": _largest(found, transactions, transactions, question.top),
        "largest_changes": _largest(found, transactions, np.abs(transactions - found.latest), question.top),
        "guessed_cities": guessed,
        "reconciliation": reconciliation and asdict(reconciliation),
        "residual": found.residual,
        "converged": found.converged,
        "model": context.stamp(found.method),
        "warnings": list(_warnings(found, guessed, model, history.periods.per_year)),
    }


def size(question: CardsQuestion, history: cards.History) -> int:
    """Four matrices of up to 17 characters a cell."""
    named = {*question.issued, *question.spent, *question.local, *question.known}.union(*question.known.values())
    return 68 * min(len(named.union(question.base.cities if question.base else history.cities)), MAX_CITIES) ** 2


def cell_rows(answer: dict[str, Any]) -> pl.DataFrame:
    cities, ranges = pl.Series(answer["cities"], dtype=pl.Categorical), answer["ranges"]
    if len(cities) ** 2 > SHEET_ROWS:
        raise TooLarge(f"{len(cities):,} cities make a table of more than {SHEET_ROWS:,} rows. Ask for JSON.")
    issuer, city = np.divmod(np.arange(len(cities) ** 2), len(cities))
    matrices = {"share": answer["shares"], "transactions": answer["transactions"]}
    matrices |= {"low": ranges["low"], "high": ranges["high"]}
    guessed = np.isin(answer["cities"], answer["guessed_cities"])
    return pl.DataFrame(
        {"issuer": cities[issuer], "city": cities[city]}
        | {name: matrix.ravel() for name, matrix in matrices.items()}
        | {"guessed": guessed[issuer] | guessed[city]}
    )


def _largest(found: cards.Estimate, transactions: Floats, sizes: Floats, count: int) -> list[dict[str, Any]]:
    sizes = cross_city(sizes).ravel()
    largest = np.argpartition(-sizes, min(count, len(sizes) - 1))[:count]
    largest = largest[sizes[largest] > 1e-9 * transactions.max()]
    rows, columns = np.divmod(largest[np.argsort(-sizes[largest], kind="stable")], len(found.cities))
    changes = rounded(transactions[rows, columns] - found.latest[rows, columns], transactions.max(), DIGITS)
    return [
        {
            "issuer": found.cities[row],
            "city": found.cities[column],
            "transactions": float(transactions[row, column]),
            "share": round(float(found.shares[row, column]), DIGITS),
            "change": change,
        }
        for row, column, change in zip(rows, columns, changes.tolist(), strict=True)
    ]


def _warnings(found: cards.Estimate, guessed: list[str], model: cards.CardsModel, per_year: float) -> Iterator[str]:
    if done := found.constraints.reconciliation:
        sums = f"`issued` adds up to {done.issued:,.10g} and `spent` to {done.spent:,.10g}"
        yield f"{sums}, so `{done.side}` was scaled by {done.factor - 1:+.3%}."
    if not found.converged:
        cause = (
            f"{found.method} meets one set of totals only"
            if found.method in (BP, CARRY_FORWARD)
            else "balancing did not converge"
        )
        yield f"A total is missed by {100 * found.residual:.3g}%: {cause}."
    if guessed:
        yield f"No matrix tells of {listed(guessed)}. Such a city's cells are a guess, and often wrong by half or more."
    if not found.age:
        yield "The period's own matrix is stored, and the answer is that matrix, fitted to whatever was given."
    elif not model.errors.get(found.errors_key):
        yield f"The ranges are a rule of thumb, since {found.method} has not been backtested on these matrices."
    if found.age > max(per_year, 2):
        yield f"The latest matrix is {found.age} periods old."
