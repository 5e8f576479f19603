"""Fares: what an offer cost for a departure, and when that was seen."""

import polars as pl

from wayvane.ingest.amadeus import OFFER_ID
from wayvane.ingest.kind import NOW, SECOND, Cell, Check, Column, Derived, Kind, Layout, RowWarning
from wayvane.ingest.kinds.flights import codeshares, is_no_flight_number
from wayvane.store.usual_prices import is_odd_among_its_own
from wayvane_models.names import CABINS, IMPLAUSIBLE_RATIO, LEGS, ONE_WAY, cabin_named, identified

MAX_ADULTS = 9
IMPLAUSIBLE = f"the price is {IMPLAUSIBLE_RATIO:g} times above or below its route's usual one, so answers will flag it"

price, sold_out, flight, nights = pl.col("price"), pl.col("sold_out"), pl.col("flight"), pl.col("nights")
stay = (pl.col("return_date") - pl.col("departure_date")).dt.total_days()
days_left, adults = pl.duration(days=pl.col("days_left").cast(pl.Int32, strict=False)), pl.col("adults")


def _cabins(column: str) -> pl.Expr:
    def named(names: pl.Series) -> pl.Series:
        return names.replace({name: cabin_named(name) for name in names.unique().drop_nulls()})

    return pl.col(column).map_batches(named, pl.String, is_elementwise=True)


def _tidy(rows: pl.DataFrame) -> pl.DataFrame:
    if rows["fare_brand"].null_count() < len(rows):
        of_brand = _cabins("fare_brand")
        rows = rows.with_columns(pl.col("cabin").fill_null(pl.when(of_brand.is_in(CABINS)).then(of_brand)))
    for_one = pl.when(adults > 1).then((price / adults).round(2)).otherwise(price)
    rows = rows.with_columns(pl.when(sold_out | (price > 0)).then(sold_out), price=pl.when(price > 0).then(for_one))
    return identified(rows).with_columns(
        pl.col("stops", "bags", "seller").cast(pl.String).fill_null(""),
        second=pl.coalesce(pl.when(pl.col(SECOND) > 0).then(SECOND), "query_time", 0),
    )


def _export(rows: pl.DataFrame) -> pl.DataFrame:
    second = pl.when(pl.col("second") > 0).then(pl.col("second").cast(pl.Int64))
    return rows.with_columns(
        pl.col("airline", "seller").replace("", None),
        pl.col("stops", "bags").cast(pl.Int16, strict=False),
        flight_number=pl.when(flight != "", ~flight.str.contains(":")).then(flight),
        return_date=pl.when(nights != ONE_WAY).then(pl.col("departure_date") + pl.duration(days=nights)),
        query_time=pl.from_epoch(second).dt.strftime("%H:%M:%S"),
    )


AMADEUS = Layout(
    "Amadeus flight offers",
    marks=OFFER_ID,
    extra=(Column(OFFER_ID, Cell.ANY),),
    derived=(Derived("query_date", OFFER_ID, pl.col(NOW), "the offers have no time, and get that of the import"),),
)
TRAVELPAYOUTS = Layout(
    "Travelpayouts prices",
    marks="trip_class number_of_changes",
    headers={"cabin": "trip_class", "price": "value", "seller": "gate"},
    convert={"cabin": pl.col("cabin").replace({"1": "business", "2": "first"})},
)
EXPEDIA = Layout(
    "Expedia itineraries",
    marks="segmentsAirlineCode startingAirport",
    headers={"origin": "startingAirport", "airline": "segmentsAirlineCode", "cabin": "segmentsCabinCode"}
    | {"departure_time": "segmentsDepartureTimeRaw"},
    convert={"stops": pl.col("airline").str.count_matches(LEGS, literal=True).cast(pl.Int16)},
)

FARES = Kind(
    "fares",
    (
        Column(
            "origin", Cell.NAME, "from origin_airport departure_airport source 出发机场 出发地 出发城市 始发地", True
        ),
        Column("destination", Cell.NAME, "to dest destination_airport arrival_airport 到达机场 目的地 到达城市", True),
        Column("airline", Cell.NAME, "carrier airline_code 航空公司 航司"),
        Column("flight_number", Cell.CODE, "flight flight_no flight_num flight_numbers 航班号 航班"),
        Column("cabin", Cell.NAME, "cabin_class class travel_class 舱位 舱等"),
        Column("return_date", Cell.DAY, "return inbound_date 返程日期 回程日期"),
        Column("currency", Cell.CODE, "currency_code ccy 币种 货币", True),
        Column(
            "departure_date", Cell.DAY, "flight_date dep_date depart_date travel_date 出发日期 起飞日期 航班日期", True
        ),
        Column(
            "query_date",
            Cell.SEEN_DAY,
            "search_date quote_date query_time observed_at searched_at found_at 查询日期 查询时间 采集日期",
            True,
            past=True,
        ),
        Column("departure_time", Cell.CLOCK, "dep_time 起飞时间 出发时间"),
        Column(
            "price", Cell.MONEY, "fare total_fare lowest_price lowest_fare 价格 票价 最低价", True, may_be_empty=True
        ),
        Column("sold_out", Cell.FLAG, "售罄"),
        Column("query_time", Cell.SECONDS, "search_time quote_time 查询时间 采集时间"),
        Column("stops", Cell.FEW, "stop_count number_of_stops total_stops number_of_changes transfers 中转次数 经停"),
        Column("bags", Cell.FEW, "checked_bags included_bags bags_included baggage 行李 托运行李"),
        Column("seller", Cell.NAME, "agent vendor shop ota 销售方 供应商 代理"),
        Column("fare_brand", Cell.NAME, "brand fare_family branded_fare", is_stored=False),
        Column("adults", Cell.FEW, "num_adults pax passengers travellers travelers 人数 成人数", is_stored=False),
        Column(
            "days_left", Cell.COUNT, "days_to_departure days_until_departure days_before_departure", is_stored=False
        ),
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
        Check("adults", f"is not from 1 to {MAX_ADULTS}", ~adults.is_between(1, MAX_ADULTS)),
    ),
    row_warnings=(
        codeshares("airline"),
        RowWarning("the price is taken to be for all its adults, and is divided by their number", adults > 1),
        RowWarning(
            f"the cabin is none of {', '.join(CABINS)}, and is stored as one of its own",
            ~_cabins("cabin").is_in(CABINS),
        ),
        RowWarning(IMPLAUSIBLE, is_odd_among_its_own()),
    ),
    derived=(
        Derived("departure_date", "days_left", pl.col("query_date") + days_left),
        Derived("query_date", "days_left", pl.col("departure_date") - days_left),
    ),
    layouts=(AMADEUS, TRAVELPAYOUTS, EXPEDIA),
    values=("price", "sold_out"),
    tidy=_tidy,
    export=_export,
)
