"""Fares: the lowest price seen for a departure on a day."""

import polars as pl

from wayvane.ingest.kind import Cell, Check, Column, Kind
from wayvane.ingest.kinds.flights import codeshares, is_no_flight_number
from wayvane_models.names import ONE_WAY, identified

price, sold_out, flight, nights = pl.col("price"), pl.col("sold_out"), pl.col("flight"), pl.col("nights")
stay = (pl.col("return_date") - pl.col("departure_date")).dt.total_days()


def _tidy(rows: pl.DataFrame) -> pl.DataFrame:
    return identified(rows.with_columns(pl.when(price > 0).then(price), pl.when(sold_out | (price > 0)).then(sold_out)))


def _export(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        pl.col("airline").replace("", None),
        flight_number=pl.when(flight != "", ~flight.str.contains(":")).then(flight),
        return_date=pl.when(nights != ONE_WAY).then(pl.col("departure_date") + pl.duration(days=nights)),
    )


FARES = Kind(
    "fares",
    (
        Column(
            "origin", Cell.NAME, "from origin_airport departure_airport source 出发机场 出发地 出发城市 始发地", True
        ),
        Column("destination", Cell.NAME, "to dest destination_airport arrival_airport 到达机场 目的地 到达城市", True),
        Column("airline", Cell.NAME, "carrier airline_code 航空公司 航司"),
        Column("flight_number", Cell.CODE, "flight flight_no flight_num 航班号 航班"),
        Column("cabin", Cell.NAME, "cabin_class class 舱位 舱等"),
        Column("return_date", Cell.DAY, "return inbound_date 返程日期 回程日期"),
        Column("currency", Cell.CODE, "currency_code ccy 币种 货币", True),
        Column(
            "departure_date", Cell.DAY, "flight_date dep_date depart_date travel_date 出发日期 起飞日期 航班日期", True
        ),
        Column(
            "query_date",
            Cell.SEEN_DAY,
            "search_date quote_date query_time observed_at 查询日期 查询时间 采集日期",
            True,
            past=True,
        ),
        Column("departure_time", Cell.CLOCK, "dep_time 起飞时间 出发时间"),
        Column(
            "price", Cell.MONEY, "fare total_fare lowest_price lowest_fare 价格 票价 最低价", True, may_be_empty=True
        ),
        Column("sold_out", Cell.FLAG, "售罄"),
    ),
    checks=(
        Check("price", "is negative", price < 0),
        is_no_flight_number(),
        Check("currency", "is not a three-letter code, such as EUR", ~pl.col("currency").str.contains("^[A-Z]{3}$")),
        # A day's grace: the traveller's airport may lie west of the service's time zone.
        Check(
            "query_date",
            "is after the departure",
            pl.col("query_date") > pl.col("departure_date") + pl.duration(days=1),
        ),
        Check("return_date", "is not within 999 days after the departure", ~stay.is_between(0, 999)),
    ),
    row_warnings=(codeshares("airline"),),
    values=("price", "sold_out"),
    tidy=_tidy,
    export=_export,
)
