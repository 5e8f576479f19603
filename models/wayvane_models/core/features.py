"""Named features. A fitted method keeps the names of those that it learned from, and picks them by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Names = tuple[str, ...]


class Feature(NamedTuple):
    name: str
    monotone: int = 0
    """1 if more of it can only raise the outcome, and -1 if it can only lower it."""
    shared: bool = True
    """Whether the cases of one day have much the same value, so that a model could learn days by heart from it."""


def names_of(features: Iterable[Feature]) -> Names:
    return tuple(feature.name for feature in features)


@dataclass(frozen=True)
class Features:
    names: Names
    matrix: NDArray[np.float32]
    """A row for each case. What is unknown is NaN."""

    @classmethod
    def of(cls, columns: dict[str, ArrayLike]) -> Self:
        return cls(tuple(columns), np.ascontiguousarray(np.array(list(columns.values()), np.float32).T))

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.matrix[:, self.names.index(name)]

    def __or__(self, more: Self) -> Self:
        return type(self)(self.names + more.names, np.hstack([self.matrix, more.matrix]))

    def rows(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(self.names, self.matrix[rows])

    def table(self, names: Names) -> NDArray[np.float32]:
        return self.matrix if names == self.names else self.matrix.take(_columns(self.names, names), axis=1)


@lru_cache(64)
def _columns(names: Names, wanted: Names) -> NDArray[np.intp]:
    if missing := [name for name in wanted if name not in names]:
        raise LookupError(f"The model needs features that this Wayvane does not have: {', '.join(missing)}")
    return np.array([*map(names.index, wanted)])
