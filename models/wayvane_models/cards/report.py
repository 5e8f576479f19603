"""A backtest as tables."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from wayvane_models.cards.method import Method
from wayvane_models.cards.model import BASELINE, GIVEN
from wayvane_models.cards.trials import Trial
from wayvane_models.core.report import share
from wayvane_models.training import Row, Table

TITLES = {"both": "With both sets of totals", "issued": "With only `issued`", "neither": "With no totals"}


def tables(trials: Sequence[Trial]) -> list[Table]:
    found = []
    for given in reversed(GIVEN):
        some = [trial for trial in trials if trial.given == given]
        some.sort(key=lambda trial: (trial.age, list(Method.all()).index(trial.method)))
        groups = {key: list(group) for key, group in groupby(some, lambda trial: (trial.age, trial.method))}
        rows = [_row(group, groups[age, BASELINE]) for (age, _), group in groups.items()]
        found.append(Table(f"{TITLES[given]}, by the age of the latest matrix", rows))
    return [table for table in found if table.rows]


def _row(trials: Sequence[Trial], baseline: Sequence[Trial]) -> Row:
    row: Row = {"age": trials[0].age, "method": trials[0].method, "periods": len(trials)}
    for part in ("cross-city", "local") if trials[0].given == "both" else ("cross-city", "local", "spent"):
        error, volume = np.sum([trial.errors[part] for trial in trials], axis=0)
        row[f"{part} WAPE"] = share(error, volume)
        if part != "local":
            row[f"{part} vs ipf"] = share(error, sum(trial.errors[part][0] for trial in baseline))
    inside = np.concatenate([trial.inside for trial in trials])
    return row | {"in 80%": share(inside.sum(), len(inside))}
