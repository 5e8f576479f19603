"""Markets, their offers, and the groups of offers whose lowest fare is a series too."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from wayvane_models.fares.data.keys import Ints


class Market(NamedTuple):
    """Prices that can be compared."""

    origin: str
    destination: str
    cabin: str
    nights: int
    currency: str


class Offer(NamedTuple):
    market: Market
    airline: str = ""
    flight: str = ""
    """Its number, or else its time."""
    stops: int = -1
    bags: int = -1
    """These two are -1 if the quote did not say."""
    seller: str = ""

    def described(self) -> dict[str, Any]:
        has_number = ":" not in self.flight
        return {
            "origin": self.market.origin,
            "destination": self.market.destination,
            "airline": self.airline or None,
            "flight_number": (has_number and self.flight) or None,
            "departure_time": None if has_number else self.flight,
            "stops": self.stops if self.stops >= 0 else None,
            "bags": self.bags if self.bags >= 0 else None,
            "seller": self.seller or None,
        }


class Groups(NamedTuple):
    """For each offer, the series of its flight's, its airline's and its market's lowest fare.

    The offers are the first series. A group that has the same members as a narrower one shares its series.
    """

    flight: Ints
    airline: Ints
    market: Ints
    labels: list[Offer]
    """Of every series: what its offers have in common."""

    @classmethod
    def of(cls, offers: Sequence[Offer]) -> Self:
        labels, levels = list(offers), []
        series: dict[tuple[int, ...], int] = {(number,): number for number in range(len(offers))}
        for shared in (3, 2, 1):
            members: dict[tuple[Any, ...], list[int]] = {}
            for number, offer in enumerate(offers):
                members.setdefault(offer[:shared], []).append(number)
            levels.append(level := np.empty(len(offers), np.int64))
            for names, numbers in members.items():
                level[numbers] = found = series.setdefault(tuple(numbers), len(labels))
                if found == len(labels):
                    labels.append(Offer(*names))
        return cls(levels[0], levels[1], levels[2], labels)
