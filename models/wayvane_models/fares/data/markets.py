"""One market's quotes, arranged for look-up: its offers' series, then those of its groups' lowest fares."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from wayvane_models.core.partitions import merged
from wayvane_models.fares.data.absence import with_gone_flights
from wayvane_models.fares.data.keys import NEXT_SERIES, Ints, day_of, day_span, series_of
from wayvane_models.fares.data.lowest import lowest_fares
from wayvane_models.fares.data.offers import Groups, Offer
from wayvane_models.fares.data.quotes import RECORD, Quotes, Records
from wayvane_models.names import IMPLAUSIBLE_RATIO, MIN_USUAL, USUAL_DAYS
from wayvane_models.runtime.compiled import allocating, compiled

QUOTE = np.dtype([("key", "i8"), ("price", "f8"), ("rank", "i4"), ("hour", "i1")])
"""An offer's newest word of a day. Its rank is the second at which it was seen."""
NEVER = -(1 << 30)
LOOKBACK = 98
"""No answer depends on a quote from more than this many days before it."""


class Found(NamedTuple):
    offer: Offer
    number: int
    last_quoted: int


class Catalogue:
    """A market's offers, in the order in which they first came."""

    def __init__(self, number: int, offers: dict[Offer, int]) -> None:
        self.number, self.numbers = number, offers

    @cached_property
    def groups(self) -> Groups:
        return Groups.of(list(self.numbers))

    @cached_property
    def flights(self) -> Ints:
        return np.unique(self.groups.flight)

    @cached_property
    def siblings(self) -> Ints:
        found: dict[tuple[str, str], int] = {}
        return np.array([found.setdefault((offer.airline, offer.seller), len(found)) for offer in self.numbers])

    @cached_property
    def covered(self) -> list[tuple[int, int]]:
        """Pairs of a flight's offers of which the first only says less, so that both are sold out if it is."""
        flights: dict[tuple[Any, ...], list[Offer]] = {}
        for offer in self.numbers:
            flights.setdefault(offer[:3], []).append(offer)
        return [
            (self.numbers[vague], self.numbers[other])
            for offers in flights.values()
            for vague, other in permutations(offers, 2)
            if all(said in (-1, "", its) for said, its in zip(vague[3:], other[3:], strict=True))
        ]

    @cached_property
    def by_name(self) -> list[tuple[Offer, int]]:
        return sorted(self.numbers.items())


class MarketQuotes(Quotes):
    def __init__(self, catalogue: Catalogue, quotes: Records) -> None:
        quotes = _with_sold_out_offers(quotes, catalogue.covered)
        _fill(keys := quotes["key"].copy(), quotes, records := np.empty(len(quotes), RECORD))
        own, groups = with_gone_flights(keys, records, catalogue.siblings), catalogue.groups
        parts, first = [own], len(catalogue.numbers)
        for level in groups[:3]:
            if (last := level.max()) >= first:
                parts.append(lowest_fares(*own, level, first))
                first = last + 1
        is_offer = np.arange(len(groups.labels)) < len(catalogue.numbers)
        super().__init__(parts, np.full(len(is_offer), groups.market[0]), groups.labels, is_offer)
        self.catalogue, self._own = catalogue, len(own[0])
        self._on_sale: tuple[int, list[Found]] = NEVER, []

    def offers(self) -> Sequence[Offer]:
        return self.labels[: len(self.catalogue.numbers)]

    def on_sale(self, as_of: int) -> list[Found]:
        """The offers that had been quoted by then, in the order of their names."""
        if (known := self._on_sale)[0] != as_of:
            _last_days(self.keys[1 : self._own + 1], as_of, last := np.full(len(self.catalogue.numbers), NEVER))
            days, named = last.tolist(), self.catalogue.by_name
            known = self._on_sale = (
                as_of,
                [Found(offer, n, days[n]) for offer, n in named if days[n] >= as_of - LOOKBACK],
            )
        return known[1]


def in_name_order(catalogue: Catalogue, quotes: Records) -> MarketQuotes:
    """With the offers numbered as if they had all come at once."""
    offers, numbers = zip(*catalogue.by_name, strict=True)
    if (shifts := np.argsort(numbers) - np.arange(len(numbers))).any():
        quotes = quotes.copy()
        quotes["key"] += shifts[series_of(quotes["key"])] * NEXT_SERIES
        quotes = quotes[quotes["key"].argsort(kind="stable")]
    return MarketQuotes(Catalogue(catalogue.number, {offer: n for n, offer in enumerate(offers)}), quotes)


def pooled(offers: Sequence[tuple[Quotes, int]]) -> Quotes:
    """These offers' series in order, and then that of their lowest fare."""
    own = [quotes.of_series(series) for quotes, series in offers]
    keys = np.concatenate([keys + number * NEXT_SERIES for number, (keys, _) in enumerate(own)])
    records, last = np.concatenate([records for _, records in own], dtype=RECORD), len(offers)
    labels = [quotes.labels[series] for quotes, series in offers]
    lowest = lowest_fares(keys, records, np.full(last, last), last)
    labels.append(Offer(labels[0].market))
    return Quotes([(keys, records), lowest], np.full(last + 1, last), labels, np.arange(last + 1) < last)


def _with_sold_out_offers(quotes: Records, covered: Sequence[tuple[int, int]]) -> Records:
    if not covered or not len(sold_out := quotes[np.isnan(quotes["price"])]):
        return quotes
    copies = [sold_out[series_of(sold_out["key"]) == vague] for vague, _ in covered]
    for copy, (vague, other) in zip(copies, covered, strict=True):
        copy["key"] += (other - vague) * NEXT_SERIES
    return merged(quotes, np.concatenate(copies))


@allocating
def _fill(keys: Ints, quotes: Records, records: Records) -> None:
    """Logarithms are summed in whole thousandths, so that the order of the offers cannot change a flag."""
    first, days = day_span(keys)
    sums, counts = np.zeros(days + USUAL_DAYS, np.int64), np.zeros(days + USUAL_DAYS, np.int64)
    for number, quote in enumerate(quotes):
        record: Any = records[number]
        record.price, record.second, record.hour, record.age = quote.price, quote.rank, quote.hour, 0
        record.log, record.flights = math.log(quote.price), quote.price > 0
        if quote.price > 0:
            sums[day_of(quote.key) - first + USUAL_DAYS] += int(1000 * record.log)
            counts[day_of(quote.key) - first + USUAL_DAYS] += 1
    sums, counts = sums.cumsum(), counts.cumsum()
    for number, record in enumerate(records):
        day = day_of(quotes[number].key) - first
        others = counts[day + USUAL_DAYS] - counts[day] - 1
        if record.price > 0 and others >= MIN_USUAL:
            usual = (sums[day + USUAL_DAYS] - sums[day] - int(1000 * record.log)) / others / 1000
            if abs(record.log - usual) > math.log(IMPLAUSIBLE_RATIO):
                record.price, record.log, record.flights = -record.price, np.nan, 0


@compiled
def _last_days(keys: Ints, as_of: int, days: Ints) -> None:
    for key in keys:
        if days[series_of(key)] < day_of(key) <= as_of:
            days[series_of(key)] = day_of(key)
