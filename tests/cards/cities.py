"""Simulated matrices, whose truth is known."""

from datetime import date

import numpy as np
import polars as pl

from wayvane_models.cards import History, Model, Query, predict
from wayvane_models.cards.data.periods import Periods

MONTHS = Periods(date(2020, 1, 1), months=1)
NAMES = list("ABCDE")


def matrix(month, count=5):
    size, phase = np.random.default_rng(0).uniform(0, 6, (2, count, count))
    noise = np.random.default_rng(month + 1).normal(0, 0.02, (count, count))
    return (100 + 200 * size + 20_000 * np.eye(count)) * np.exp(0.3 * np.sin(month * np.pi / 6 + phase) + noise)


def rows(cells, period=MONTHS.first, names=NAMES):
    pairs = {"issuer": np.repeat(names, len(names)), "city": np.tile(names, len(names))}
    return pl.DataFrame({"period": period, **pairs, "transactions": np.ravel(cells).astype(float)})


def months(count):
    return pl.concat(rows(matrix(month), MONTHS.start(month)) for month in range(count))


def totals(cells, names=NAMES):
    return {
        side: dict(zip(names, cells.sum(axis).tolist(), strict=True)) for side, axis in (("issued", 1), ("spent", 0))
    }


def totals_rows(month):
    cells = matrix(month)
    return pl.DataFrame({"period": MONTHS.start(month), "city": NAMES, "issued": cells.sum(1), "spent": cells.sum(0)})


def estimate(history, query, model=None, method=None):
    return predict(model or Model(), history, query, method)


def fitted(base, method="ipf", **query):
    return estimate(History.of_matrix(NAMES[: len(base)], np.array(base, float)), Query(**query), method=method)
