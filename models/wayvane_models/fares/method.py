"""What a way of forecasting fares provides, and the baseline."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.fares.data.cases import Cases, Prices
from wayvane_models.fares.data.keys import Floats


class RawQuantiles(NamedTuple):
    moves: Floats
    """For each case, a low, middle and high log ratio to its starting price. The band is calibrated later."""
    to_prices: Callable[[Floats], Prices]

    @classmethod
    def around(cls, cases: Cases, middle: NDArray[np.floating]) -> Self:
        """For a method that gives only a middle."""
        moves = middle[:, None] + np.sqrt(cases.ahead)[:, None] * np.array([-0.06, 0, 0.08])

        def to_prices(moves: Floats) -> Prices:
            moved = (cases.prices[:, None] * np.exp(moves, dtype=np.float64)).round(2)
            return np.where(moves == 0, cases.prices[:, None], moved)

        return cls(moves.astype(np.float32), to_prices)


class Method(Protocol):
    name: ClassVar[str]
    scope: ClassVar[str]
    """What `covers` accepts, in words."""

    @classmethod
    def fit(cls, cases: Cases, seed: int) -> Self: ...

    @classmethod
    def load(cls, folder: Path) -> Self: ...

    def save(self, folder: Path) -> None: ...

    @staticmethod
    def covers(cases: Cases) -> NDArray[np.bool_]: ...

    def predict(self, cases: Cases) -> RawQuantiles: ...


class Everywhere:
    scope: ClassVar[str] = "every fare"

    @staticmethod
    def covers(cases: Cases) -> NDArray[np.bool_]:
        return np.ones(len(cases), bool)


class Unchanged(Everywhere):
    """The price stays as it is."""

    name: ClassVar[str] = "unchanged"

    @classmethod
    def fit(cls, cases: Cases, seed: int) -> Self:
        return cls()

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls()

    def save(self, folder: Path) -> None:
        """It has no weights."""

    def predict(self, cases: Cases) -> RawQuantiles:
        return RawQuantiles.around(cases, np.zeros(len(cases)))
