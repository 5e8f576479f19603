"""All known fares, by market. A market is arranged for look-up when it is first asked about."""

import math
import sys
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property
from itertools import groupby
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
import polars as pl
from cachetools import LRUCache
from numpy.typing import NDArray

from wayvane_models.core.frames import LOCAL_TIME, Frame, as_polars, is_pandas
from wayvane_models.core.partitions import Partition, Rows, with_rows
from wayvane_models.fares.data.keys import MAX_LEAD, day_of, key_of
from wayvane_models.fares.data.markets import QUOTE, Catalogue, Found, MarketQuotes, in_name_order, pooled
from wayvane_models.fares.data.offers import Market, Offer
from wayvane_models.fares.data.quotes import NO_TIME, Quotes
from wayvane_models.names import folded, identified

Q = TypeVar("Q", bound=Quotes)

CACHED_RECORDS = 3_000_000
"""Of arranged markets: about 100 MB."""
TRAINING_QUOTES = 8_000_000
"""Of a larger history, training learns from a sample of the markets."""

REQUIRED = ("origin", "destination", "currency", "departure_date", "query_date", "price")
COLUMNS: dict[str, Any] = dict.fromkeys(
    ("origin", "destination", "currency", "airline", "cabin", "seller"), pl.String
) | {
    **dict.fromkeys(("flight_number", "departure_time"), pl.String),
    **dict.fromkeys(("departure_date", "return_date"), pl.Date),
    **dict.fromkeys(("stops", "bags"), pl.Int16),
    "query_date": LOCAL_TIME,
    "price": pl.Float64,
    "sold_out": pl.Boolean,
}
NAMES = [*Market._fields, *Offer._fields[1:]]
SPELT = ("origin", "destination", "airline", "seller")
"""The names of which each keeps its first spelling."""


class Known(NamedTuple):
    """The hashes of the names that have been seen, in order, with the number of each one's market and offer."""

    hashes: NDArray[np.uint64]
    markets: NDArray[np.uint32]
    offers: NDArray[np.int64]


class FareHistory:
    def __init__(self, fares: Frame | Iterable[Frame]) -> None:
        """A table with the columns of an import, or several. Names are matched whatever their case."""
        self.is_pandas = not isinstance(fares, Iterator | list) and is_pandas(cast(Frame, fares))
        self.partitions: dict[Market, Partition] = {}
        self.catalogues: dict[Market, Catalogue] = {}
        self.by_origin: dict[str, dict[str, list[Market]]] = {}
        """And by destination."""
        self.spellings: dict[str, str] = {}
        """Each place's, airline's and seller's first, by its folded name."""
        self._arranged = LRUCache[Hashable, tuple[Any, Any]](CACHED_RECORDS, lambda entry: len(entry[1].keys) + 100)
        self._markets: list[Market] = []
        self._known = Known(np.array([2**64 - 1], np.uint64), np.zeros(1, np.uint32), np.zeros(1, np.int64))
        self._lock = threading.Lock()
        self._add(fares)

    def updated(self, fares: Frame | Iterable[Frame]) -> Self:
        """With these quotes too. This history stays as it is."""
        history = copy(self)
        for name in ("days", "quotes"):
            vars(history).pop(name, None)
        history._add(fares)
        return history

    def until(self, day: int) -> Self:
        history = self.updated(pl.DataFrame(schema=COLUMNS))
        kept = {name: (rows := each.rows())[day_of(rows["key"]) <= day] for name, each in self.partitions.items()}
        history.partitions = {name: Partition(rows) for name, rows in kept.items() if len(rows)}
        return history

    def market(self, name: Market) -> MarketQuotes:
        return self._cached(name, self.partitions[name], lambda: self._arrange(name))

    def on_sale(self, markets: Iterable[Market], as_of: int) -> list[Found]:
        """The offers that had been quoted by then, in the order of their names."""
        return [each for name in markets if name in self.partitions for each in self.market(name).on_sale(as_of)]

    def pooled(self, offers: Sequence[tuple[Market, int]]) -> Quotes:
        """For a lowest fare that is no market's own series."""
        sources = {name: self.partitions[name] for name, _ in offers}
        return self._cached(tuple(offers), sources, lambda: pooled([(self.market(name), n) for name, n in offers]))

    @cached_property
    def days(self) -> list[int]:
        """With quotes."""
        each = (np.unique(day_of(partition.rows()["key"])).tolist() for partition in self.partitions.values())
        return sorted(set[int]().union(*each))

    @cached_property
    def quotes(self) -> Quotes:
        """What training learns from. It does not depend on the parts in which the quotes came."""
        names = sorted(self._sampled_markets())
        return Quotes.joined([in_name_order(self.catalogues[name], self.partitions[name].rows()) for name in names])

    def day_before_last(self, share: float, most_days: int) -> int:
        """The day after which a share of the days with quotes is left for testing."""
        return self.days[max(-1 - min(math.ceil(share * len(self.days)), most_days), -len(self.days))]

    def _sampled_markets(self) -> Iterator[Market]:
        names, total = sorted(self.partitions), 0
        for place in np.random.default_rng(0).permutation(len(names)):
            if total < TRAINING_QUOTES:
                total += len(self.partitions[names[place]].rows())
                yield names[place]

    def _arrange(self, name: Market) -> MarketQuotes:
        return MarketQuotes(self.catalogues[name], self.partitions[name].rows())

    def _cached(self, key: Hashable, source: object, arrange: Callable[[], Q]) -> Q:
        """The cache is shared with the histories before and after this one, so an entry names its source."""
        with self._lock:
            entry = self._arranged.get(key)
        if entry is None or entry[0] != source:
            entry = source, arrange()
            with self._lock:
                if len(entry[1].keys) + 100 > self._arranged.maxsize:
                    self._arranged = LRUCache(2 * len(entry[1].keys), self._arranged.getsizeof)
                self._arranged[key] = entry
        return entry[1]

    def _add(self, fares: Frame | Iterable[Frame]) -> None:
        frames = fares if isinstance(fares, Iterator | list) else [cast(Frame, fares)]
        numbers, quotes = map(np.concatenate, zip(*map(self._numbered, map(_usable, frames)), strict=True))
        self.partitions = with_rows(self.partitions, self._markets, numbers, quotes)
        self.selections: dict[Hashable, Any] = {}

    def _numbered(self, fares: pl.DataFrame) -> tuple[NDArray[np.uint32], Rows]:
        """Each quote's market, and its row. A run of equal names is looked up by its hash, and read only if new."""
        is_new_run = fares.select(pl.any_horizontal(pl.col(NAMES).ne_missing(pl.col(NAMES).shift()))).to_series()
        names = fares.select(NAMES).filter(is_new_run)
        hashes = names.select(pl.struct(NAMES).hash()).to_series().to_numpy()
        places = self._known.hashes.searchsorted(hashes)
        if len(unknown := np.flatnonzero(self._known.hashes[places] != hashes)):
            new, firsts = np.unique(hashes[unknown], return_index=True)
            in_order = firsts.argsort()  # the store's order is nearly that of the names, and so quick to sort
            markets, in_market = np.array(self._numbers(names[unknown[firsts[in_order]]]))[in_order.argsort()].T
            at = self._known.hashes.searchsorted(new)
            pairs: Any = zip(self._known, (new, markets, in_market), strict=True)
            self._known = Known(*(np.insert(old, at, more) for old, more in pairs))
            places = self._known.hashes.searchsorted(hashes)
        places, quotes = places[is_new_run.to_numpy().cumsum() - 1], np.empty(len(fares), QUOTE)
        quotes["key"] = key_of(self._known.offers[places], fares["departure"].to_numpy(), fares["day"].to_numpy())
        for name in ("price", "rank", "hour"):
            quotes[name] = fares[name].to_numpy()
        return self._known.markets[places], quotes

    def _numbers(self, names: pl.DataFrame) -> list[tuple[int, int]]:
        """Of each row's market, and of its offer in that. Those that are new are added to the catalogues."""
        offers, numbers = self._offers(names), [(0, 0)] * len(names)
        self.catalogues, new = dict(self.catalogues), list[Market]()
        for market, rows in groupby(sorted(range(len(offers)), key=offers.__getitem__), lambda row: offers[row].market):
            known = self.catalogues.get(market)
            number, its = (known.number, dict(known.numbers)) if known else (len(self._markets) + len(new), {})
            for row in rows:
                numbers[row] = number, its.setdefault(offers[row], len(its))
            if not known or len(its) > len(known.numbers):
                self.catalogues[market] = Catalogue(number, its)
            new += [] if known else [market]
        self._markets, self.by_origin = self._markets + new, dict(self.by_origin)
        for origin, markets in groupby(new, lambda market: market.origin):
            routes = self.by_origin[origin] = dict(self.by_origin.get(origin, {}))
            for market in markets:
                routes[market.destination] = sorted([*routes.get(market.destination, ()), market])
        return numbers

    def _offers(self, names: pl.DataFrame) -> list[Offer]:
        """Equal names share one object, since a large history has hundreds of thousands of offers."""
        counts = pl.col("stops", "bags").cast(pl.String).cast(pl.Int16, strict=False).fill_null(-1)
        columns = names.with_columns(counts, pl.col(SPELT).cast(pl.String).fill_null("")).to_dict(as_series=False)
        spellings = self.spellings = dict(self.spellings)
        written = sorted(set[str]().union(*(columns[name] for name in SPELT)))
        same = {name: spellings.setdefault(folded(name), sys.intern(name)) for name in written}
        cells: dict[str, Any] = columns | {name: map(same.get, columns[name]) for name in SPELT}
        cells["flight"] = map(sys.intern, cells["flight"])
        markets = map(cache(Market), *(cells[name] for name in Market._fields))
        return list(map(Offer._make, zip(markets, *(cells[name] for name in Offer._fields[1:]), strict=True)))


def _usable(fares: Frame) -> pl.DataFrame:
    """A price of 0 is no quote. Of the quotes that share an offer and a time, the lowest comes last."""
    second = pl.col("second")
    if not (isinstance(fares, pl.DataFrame) and {"flight", "nights", "second"} <= set(fares.columns)):  # as stored
        fares = identified(as_polars(fares, COLUMNS, REQUIRED)).sort("price", descending=True, maintain_order=True)
        second = pl.col("query_date").dt.epoch("s") % 86400
    price = pl.when(pl.col("price") > 0, ~pl.col("sold_out").fill_null(False)).then("price")
    day, departure = pl.col("query_date").dt.epoch("d").cast(pl.Int64), pl.col("departure_date").cast(pl.Int64)
    return fares.filter(
        price.is_not_null() | pl.col("sold_out"),
        (departure - day).is_between(0, MAX_LEAD),
        pl.all_horizontal(pl.col(Market._fields).is_not_null()),
    ).select(
        *NAMES,
        price,
        departure=departure,
        day=day,
        rank=pl.when(second > 0).then(second).otherwise(NO_TIME).cast(pl.Int32),
        hour=pl.col("departure_time").cast(pl.String).str.extract(r"^(\d\d?):").cast(pl.Int8).fill_null(NO_TIME),
    )
