"""What is known of a departure on a day. Prices are log ratios to the starting price, so that routes look alike.

Every look-up is of that day or an earlier one: nothing later can reach a feature. What is unknown is NaN. Each topic
lists its `NAMES`, and writes each value into the field of that name.
"""

import math
from typing import NamedTuple

import numpy as np

from wayvane_models.core.features import Features, Names
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Floats, Ints, Prices
from wayvane_models.fares.data.quotes import Index, Records
from wayvane_models.fares.features import analogues, pooled, position, waiting
from wayvane_models.runtime.compiled import compiled

_SHARED = (*position.NAMES.split(), *analogues.NAMES.split(), *pooled.NAMES.split())
OF_FORECASTS: Names = (*_SHARED, *pooled.FOR_FORECASTS.split())
OF_ADVICE: Names = (*_SHARED, *waiting.NAMES.split())
NAMES: Names = (*pooled.FOR_RULES.split(), *OF_FORECASTS, *waiting.NAMES.split())
ROW = np.dtype([(name, np.float32) for name in NAMES])
LEVELS = len(position.OFFSETS) + 1
WORK = (9, LEVELS)
"""The shape of the scratch space that topics share."""
ADVICE_AHEAD = 7
"""A traveller's features look so far ahead at most, however long they can wait."""


class Described(NamedTuple):
    features: Features
    levels: Prices
    """For each case, its price and those around it."""


def features_of(cases: Cases, is_advice: bool = False) -> Described:
    """For advice, `ahead` is the number of days that the traveller can wait."""
    matrix, levels = np.zeros((len(cases), len(NAMES)), np.float32), np.empty((len(cases), LEVELS))
    rows, work = np.ndarray(len(matrix), ROW, matrix), np.empty(WORK, np.float32)
    for quotes, series, day, start, end in cases.runs_by_day():
        index, pool = quotes.index, pooled.pool_of(quotes, series, day)
        _describe(index, pool, cases.keys, cases.prices, cases.ahead, start, end, is_advice, rows, levels, work)
    return Described(Features(NAMES, matrix), levels)


def matrix_of(cases: Cases, names: Names, is_advice: bool = False) -> Floats:
    return np.concatenate([features_of(part, is_advice).features.table(names) for part in cases.parts()])


@compiled
def _describe(
    index: Index,
    pool: pooled.Pool,
    keys: Ints,
    prices: Prices,
    ahead: Ints,
    start: int,
    end: int,
    is_advice: bool,
    rows: Records,
    levels: Prices,
    work: Floats,
) -> None:
    for case in range(start, end):
        key, now = keys[case], np.float32(math.log(prices[case]))
        if case > start and key == keys[case - 1] and prices[case] == prices[case - 1]:
            rows[case] = rows[case - 1]
            for level in range(LEVELS):
                levels[case, level] = levels[case - 1, level]
        else:
            position.describe(index, key, now, rows[case], levels[case], work)
            levels[case, -1] = prices[case]
        analogues.describe(
            index, key, now, min(ahead[case], ADVICE_AHEAD) if is_advice else ahead[case], rows[case], work
        )
        pooled.describe(pool, key, now, ahead[case], rows[case])
        if is_advice:
            waiting.describe(index, key, now, ahead[case], rows[case], work)
