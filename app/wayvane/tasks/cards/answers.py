"""From a question about a period to its matrix."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayvane.errors import Invalid, TooLarge
from wayvane.ingest.writing import SHEET_ROWS
from wayvane.tasks.cards.schemas import CardsQuestion
from wayvane.tasks.replies import rounded
from wayvane.tasks.task import Context
from wayvane_models import cards

CardsContext = Context[cards.History, cards.Model]
Floats = NDArray[np.float64]
DIGITS = 14
"""Enough for the cells to add up to their totals, without the noise in a float's last digits."""


def answer(question: CardsQuestion, context: CardsContext) -> dict[str, Any]:
    history, period, method = context.history, question.period, question.method
    if base := question.base:
        context, period = context.untrained(), None
        history = cards.History.of_matrix(base.cities, np.array(base.transactions))
        history.amounts = history
        method = method or cards.Model().choice.baseline
    elif not (history.cities or history.amounts):
        raise Invalid("No matrix is stored. Run `wayvane import cards FILE`, or send one as `base`.")
    cells = {(issuer, city): value for issuer, row in question.known.items() for city, value in row.items()}
    cells |= {(city, city): value for city, value in question.local.items()}
    query = cards.Query(
        period, question.issued, question.spent, cells, question.tolerance, question.measure, question.threshold
    )
    found = cards.predict(context.model or cards.Model(), history, query, method)

    largest, reconciliation = found.transactions.max(), found.constraints.reconciliation
    transactions = rounded(found.transactions, largest, DIGITS)
    low, high = (rounded(bound, largest, DIGITS) for bound in found.ranges(question.level))
    ranges, net = {"level": question.level, "low": low, "high": high}, None
    if in_money := found.measure == "amount":
        net, net_low, net_high = found.net(question.level).tolist()
        ranges |= {"low": low.round(2), "high": high.round(2), "net_low": net_low, "net_high": net_high}
    return {
        "period": question.period if base else found.period,
        "latest_matrix": None if base else found.latest_period,
        "cities": found.cities,
        "shares": np.ascontiguousarray(found.shares.round(DIGITS)),
        "measure": found.measure,
        "transactions": None if in_money else transactions,
        "amounts": transactions if in_money else None,
        "net": net,
        "ranges": ranges,
        "largest_flows": _largest(found, transactions, transactions, question.top),
        "largest_changes": _largest(found, transactions, np.abs(transactions - found.latest), question.top),
        "guessed_cities": found.guessed_cities,
        "reconciliation": reconciliation and asdict(reconciliation),
        "residual": found.residual,
        "converged": found.converged,
        "bp": found.diagnostics,
        "model": context.stamp(found.method),
        "warnings": list(found.warnings()),
    }


def size(question: CardsQuestion, history: cards.History) -> int:
    """Four matrices of up to 17 characters a cell."""
    named = {*question.issued, *question.spent, *question.local, *question.known}.union(*question.known.values())
    return (
        68
        * min(
            len(named.union(question.base.cities if question.base else history.in_measure(None)[0].cities)),
            cards.MAX_CITIES,
        )
        ** 2
    )


def cell_rows(answer: dict[str, Any]) -> pl.DataFrame:
    cities, ranges = pl.Series(answer["cities"], dtype=pl.Categorical), answer["ranges"]
    if len(cities) ** 2 > SHEET_ROWS:
        raise TooLarge(f"{len(cities):,} cities make a table of more than {SHEET_ROWS:,} rows. Ask for JSON.")
    issuer, city = np.divmod(np.arange(len(cities) ** 2), len(cities))
    cells = answer["transactions" if answer["amounts"] is None else "amounts"]
    matrices = {"share": answer["shares"], answer["measure"]: cells}
    matrices |= {"low": ranges["low"], "high": ranges["high"]}
    guessed = np.isin(answer["cities"], answer["guessed_cities"])
    return pl.DataFrame(
        {"issuer": cities[issuer], "city": cities[city]}
        | {name: matrix.ravel() for name, matrix in matrices.items()}
        | {"guessed": guessed[issuer] | guessed[city]}
    )


def _largest(found: cards.Estimate, transactions: Floats, sizes: Floats, count: int) -> list[dict[str, Any]]:
    sizes = (sizes - np.diag(sizes.diagonal())).ravel()
    largest = np.argpartition(-sizes, min(count, len(sizes) - 1))[:count]
    largest = largest[sizes[largest] > 1e-9 * transactions.max()]
    rows, columns = np.divmod(largest[np.argsort(-sizes[largest], kind="stable")], len(found.cities))
    changes = rounded(transactions[rows, columns] - found.latest[rows, columns], transactions.max(), DIGITS)
    return [
        {
            "issuer": found.cities[row],
            "city": found.cities[column],
            found.measure: float(transactions[row, column]),
            "share": round(float(found.shares[row, column]), DIGITS),
            "change": change,
        }
        for row, column, change in zip(rows, columns, changes.tolist(), strict=True)
    ]
