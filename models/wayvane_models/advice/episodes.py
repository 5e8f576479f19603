"""Past waits: a departure's quotes on the days up to a deadline, and what following a policy through them cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wayvane_models.fares.data.cases import Cases
from wayvane_models.fares.data.keys import Ints, Prices, day_of, lead_of, series_of
from wayvane_models.fares.data.quotes import Quotes
from wayvane_models.runtime.compiled import compiled

MAX_WAIT = 60
"""More time to wait is never worse, so a longer wait is judged as this one."""
MAX_GAP = 21
"""A traveller sees a price every day, where a search log has few. So gaps of up to so many days are bridged."""
GONE_COST = 1.25
"""Times the last quote: what a traveller is taken to pay elsewhere when the flight is gone at the deadline."""


class Episodes(NamedTuple):
    """A row for each wait, and a column for each day up to its deadline."""

    prices: Prices
    """NaN on a day without a quote. The last column is what waiting to the end costs."""
    rows: Ints
    days: Ints
    """With `rows`, the cells on which there was a choice."""

    @property
    def offered(self) -> Prices:
        return self.prices[self.rows, self.days]

    def cost_of_waiting(self, waits: NDArray[np.bool_], expected: Prices | None = None, trust: float = 0) -> Prices:
        """For each choice, what is paid by waiting today and then choosing as `waits` says.

        With `trust`, each later wait takes that share of its cost from what was `expected`, which is less noisy.
        """
        kept, added = np.ones(self.prices.shape), np.zeros(self.prices.shape)
        kept[self.rows, self.days] = waits * (1 - trust)
        added[self.rows, self.days] = np.where(waits, 0 if expected is None else trust * expected, self.offered)
        cost = self.prices.copy()
        for day in reversed(range(MAX_WAIT)):
            cost[:, day] = added[:, day] + kept[:, day] * cost[:, day + 1]
        return cost[self.rows, self.days + 1]

    def lowest_to_come(self) -> Prices:
        return np.fmin.accumulate(self.prices[:, ::-1], axis=1)[:, ::-1][self.rows, self.days + 1]

    def cost_of_plans(self, discounts: Sequence[float], patience: Sequence[int]) -> Prices:
        """For each choice, discount and number of days: what is paid by buying at that discount, or else by then."""
        costs = np.empty((len(self.rows), len(discounts), len(patience)))
        _follow_plans(self.prices, self.rows, self.days, np.array(discounts), np.array(patience), costs)
        return costs

    def days_to_a_drop(self) -> Ints:
        """0 where no lower price comes."""
        days, offered = np.zeros(len(self.rows), np.int64), self.offered
        for later in range(MAX_WAIT, 0, -1):
            days[self.prices[self.rows, np.minimum(self.days + later, MAX_WAIT)] < offered] = later
        return days


@dataclass(frozen=True)
class Waits:
    episodes: Episodes
    choices: Cases
    """`ahead` is the number of days to the deadline."""

    @classmethod
    def sample(cls, quotes: Quotes, first: int, last: int, most: int, seed: int = 0) -> Self:
        """Waits that lie within the days from `first` to `last`: to the eve of departure, and to an earlier day."""
        random, day = np.random.default_rng(seed), day_of(quotes.keys)
        keys = quotes.keys[(day >= first) & (day < last) & (quotes.price > 0)]
        eves = np.unique(keys + lead_of(keys) - 1)
        sooner = eves - np.exp(random.uniform(0, np.log(120), len(eves))).astype(int)
        deadlines = np.concatenate([eves, sooner])
        deadlines = random.permutation(deadlines[(day_of(deadlines) > first) & (day_of(deadlines) <= last)])[:most]

        cells = deadlines[:, None] + np.arange(-MAX_WAIT, 1)
        records = quotes.find(cells, within=0) * (day_of(cells) >= first)
        records = _bridged(records, quotes.price[records] > 0, random)
        quoted = quotes.price[records] > 0
        used = quoted.any(1) & (quoted.sum(1).cumsum() <= most + MAX_WAIT)
        used = np.flatnonzero(used)[deadlines[used].argsort()]
        deadlines, records, choice = deadlines[used], records[used], quoted[used]
        prices, rows = np.where(choice, quotes.price[records], np.nan), np.arange(len(records))
        last_seen = MAX_WAIT - choice[:, ::-1].argmax(1)
        gone = np.isnan(quotes.price[quotes.find(deadlines, within=MAX_WAIT)])
        prices[:, -1] = prices[rows, last_seen] * np.where(gone, GONE_COST, 1)
        choice[rows, last_seen] = gone  # if nobody looked again, the wait ends at that quote
        rows, days = np.nonzero(choice[:, :-1])
        episodes = Episodes(prices / quotes.typical[series_of(deadlines), None], rows, days)
        choices = Cases.of_records(quotes, records[rows, days], MAX_WAIT - days)
        return cls(episodes, replace(choices, keys=deadlines[rows] - choices.ahead))


def _bridged(records: Ints, quoted: NDArray[np.bool_], random: np.random.Generator) -> Ints:
    """Each day between two quotes takes one of them: the earlier, and from a random day on the later."""
    days, rows = np.arange(MAX_WAIT + 1), np.arange(len(records))[:, None]
    before = np.maximum.accumulate(np.where(quoted, days, -MAX_WAIT), axis=1)
    after = np.minimum.accumulate(np.where(quoted, days, 2 * MAX_WAIT)[:, ::-1], axis=1)[:, ::-1]
    is_gap = (records == 0) & (after - before <= MAX_GAP)
    has_moved = days - before > random.random(records.shape)[rows, before.clip(0)] * (after - before)
    return np.where(is_gap, records[rows, np.where(has_moved, after, before).clip(0, MAX_WAIT)], records)


@compiled
def _follow_plans(prices: Prices, rows: Ints, days: Ints, discounts: Prices, patience: Ints, costs: Prices) -> None:
    for choice in range(len(rows)):
        path, start = prices[rows[choice]], days[choice]
        for row, discount in enumerate(discounts):
            day, target = start + 1, path[start] * (1 - discount)
            for column, most in enumerate(patience):
                while day < MAX_WAIT and not (path[day] <= target or (day >= start + most and path[day] > 0)):
                    day += 1
                costs[choice, row, column] = path[day]
