"""What a way of advising provides."""

from abc import abstractmethod
from typing import NamedTuple, Self

from wayvane_models.advice.episodes import Waits
from wayvane_models.core import method
from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Prices

BASELINE = "buy-now"


class Outlook(NamedTuple):
    """For a traveller who waits today and follows the advice from tomorrow. Amounts are shares of today's price."""

    saving: Prices
    drop_probability: Prices
    loss_probability: Prices
    loss: Prices
    """If there is one."""
    days_to_look: Prices
    """Of lower prices, one in five comes sooner."""
    target: Prices
    """A price, not a share. For a traveller who will not ask again: buy at this or less, or else after `patience`."""
    patience: Prices
    """In days."""
    steady: Prices
    surging: Prices
    """These two are 1 where the market is so, and nobody is told to wait."""


class Method(method.Method):
    @classmethod
    @abstractmethod
    def fit(cls, waits: Waits, seed: int) -> Self: ...

    @abstractmethod
    def outlooks(self, cases: Cases) -> Prices:
        """A row of `Outlook` for each case. Its `ahead` is the days that the traveller can wait, up to `MAX_WAIT`."""

    def outlook(self, cases: Cases) -> Outlook:
        return Outlook(*self.outlooks(cases).T)
