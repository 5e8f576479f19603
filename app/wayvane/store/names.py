"""One spelling for each name: the first that was seen."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from wayvane_models.names import airline_code, airport_code, folded

CODES = dict.fromkeys(("origin", "destination", "airport"), airport_code) | dict.fromkeys(
    ("airline", "carrier"), airline_code
)
Named = Mapping[str, str | Collection[str]]
"""For some columns, the name that a row must have, or those of which it must have one."""


def having(rows: pl.DataFrame, named: Named) -> pl.DataFrame:
    """In any spelling."""
    for column, names in named.items():
        wanted = set(map(folded, [names] if isinstance(names, str) else names))
        if code := CODES.get(column):
            wanted |= {folded(code(name.upper())) for name in wanted}
        rows = rows.filter(pl.col(column).is_in([each for each in rows[column].unique() if folded(each) in wanted]))
    return rows


class Spellings:
    def __init__(self, first: Mapping[str, str] | None = None) -> None:
        self.first = dict(first or {})
        """By folded name."""

    def learn(self, rows: pl.DataFrame, columns: Sequence[str]) -> dict[str, str]:
        """Returns the spellings in the rows that are not the first, each with the one that is."""
        seen = (name for column in columns for name in rows[column].unique(maintain_order=True))
        usual = {name: self.first.setdefault(folded(name), name) for name in seen}
        return {name: first for name, first in usual.items() if name != first}

    def lookalikes(self) -> list[list[str]]:
        """The names that differ only in punctuation or accents. They may be one, or not."""
        groups = defaultdict(list)
        for key, name in self.first.items():
            groups[re.sub(r"[\W_]", "", unicodedata.normalize("NFD", key))].append(name)
        return [names for letters, names in groups.items() if letters and len(names) > 1]

    def unified(self, rows: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        others = self.learn(rows, columns)
        return rows.with_columns(pl.col(columns).replace(others)) if others else rows
