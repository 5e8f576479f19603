"""What each market's fares usually cost, by which a small import's prices are checked."""

import statistics
import threading

import polars as pl
import sqlalchemy as sa
from cachetools import TTLCache

from wayvane.store import bulk
from wayvane.store.series import Series
from wayvane_models.names import IMPLAUSIBLE_RATIO, MIN_USUAL, USUAL_DAYS

MARKET = ("origin", "destination", "cabin", "currency")
MAX_MARKETS, SAMPLE = 200, 30
"""That are looked up for one batch, and of each one's prices."""


def is_far_from(usual: pl.Expr) -> pl.Expr:
    return ~(pl.col("price") / usual).is_between(1 / IMPLAUSIBLE_RATIO, IMPLAUSIBLE_RATIO)


def is_odd_among_its_own() -> pl.Expr:
    price = pl.when(pl.col("price") > 0).then("price")
    return (pl.col("price") > 0) & is_far_from(pl.when(price.count() > MIN_USUAL).then(price.median()).over(MARKET))


class UsualPrices:
    def __init__(self) -> None:
        self._known: TTLCache[tuple[str, ...], float] = TTLCache(100_000, ttl=3600)
        self._lock = threading.Lock()

    def odd(self, connection: sa.Connection, series: Series, rows: pl.DataFrame, source: str) -> pl.DataFrame:
        """Of the rows whose market has too few in their `source` to tell, those far from its stored prices."""
        thin = rows.filter(pl.col("price").count().over(*MARKET, source) <= MIN_USUAL)
        markets = thin.select(MARKET).rows()
        with self._lock:
            usual = {market: self._known.get(market) for market in markets}
            if unknown := [market for market, price in usual.items() if price is None][:MAX_MARKETS]:
                self._known.update(found := _stored(connection, series, unknown, thin[series.shape.when]))
                usual |= found
        return thin.filter(is_far_from(pl.lit(pl.Series([usual[market] for market in markets], dtype=pl.Float64))))


def _stored(
    connection: sa.Connection, series: Series, markets: list[tuple[str, ...]], days: pl.Series
) -> dict[tuple[str, ...], float]:
    table, last = series.shape.table, days.to_physical().max()
    assert isinstance(last, int)
    recent = bulk.is_among(connection, table.c.query_date, pl.Series(range(last - USUAL_DAYS, last + 1)))
    members = series.rows.join(pl.DataFrame(markets, MARKET, orient="row"), on=MARKET, how="semi")
    found = {}
    for *market, ids in members.group_by(MARKET).agg(pl.col("series").tail(SAMPLE)).iter_rows():
        chosen = recent, bulk.is_among(connection, table.c.series, pl.Series(ids)), table.c.price.is_not(None)
        prices = connection.scalars(sa.select(table.c.price).where(*chosen).limit(SAMPLE)).all()
        if len(prices) >= MIN_USUAL:
            found[tuple(market)] = statistics.median(prices)
    return found
