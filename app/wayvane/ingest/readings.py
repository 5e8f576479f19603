"""Choosing one reading for a whole column. Where two remain that give different values, the user has to choose."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from wayvane.errors import Invalid
from wayvane.ingest.options import ReadOptions, choice

R = TypeVar("R")


@dataclass
class Candidates(Generic[R]):
    """Between the readings that an option can name."""

    option: str
    cells: Counter[str]
    values: Mapping[R, Mapping[str, Any]]
    """Of each cell under each reading, or None. The first reading is the usual one."""

    def __post_init__(self) -> None:
        readable = [cell for cell in self.cells if any(read[cell] is not None for read in self.values.values())]
        self.failures = {name: [cell for cell in readable if read[cell] is None] for name, read in self.values.items()}
        counts = {name: sum(self.cells[cell] for cell in failed) for name, failed in self.failures.items()}
        self.left = [name for name in self.values if counts[name] == min(counts.values())]

    @classmethod
    def of(cls, option: str, cells: Counter[str], names: Iterable[R], read: Callable[[str, R], Any]) -> "Candidates[R]":
        return cls(option, cells, {name: {cell: read(cell, name) for cell in cells} for name in names})

    def prefer(self, is_likely: Callable[[R], Any]) -> None:
        """Narrows the readings that are left, unless none would be."""
        self.left = [name for name in self.left if is_likely(name)] or self.left

    def winner(self, where: str, options: ReadOptions, show: Callable[[Any], str] = str) -> R:
        """A column that mixes two readings is settled only if no cell could be in either."""
        failed = self.failures[self.left[0]]
        mixed_in = [name for name, read in self.values.items() if any(read[cell] is not None for cell in failed)]
        rivals = list(dict.fromkeys([*self.left, *mixed_in]))
        for cell in self.cells:
            ways = {name: show(value) for name in rivals if (value := self.values[name][cell]) is not None}
            if len(set(ways.values())) > 1:
                listed = " or ".join(f"{way} ({options.spell(self.option, name)})" for name, way in ways.items())
                cause = f"the column mixes spellings, as {failed[0]!r} shows" if failed else "nothing else settles it"
                raise Invalid(
                    f"In {where}, {cell!r} could be {listed}, and {cause}.",
                    choices=[choice(self.option, name, f"{cell} is {way}") for name, way in ways.items()],
                )
        return self.left[0]
