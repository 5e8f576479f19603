"""Transit cards: whole matrices, and periods of which only the totals are known."""

import polars as pl

from wayvane.ingest.kind import Cell, Column, Kind

TOTALS = ["total", "totals", "sum", "grand total", "all", "合计", "总计"]
PERIOD = Column(
    "period", Cell.PERIOD, "date year+month year+quarter month quarter week year 周期 日期 年+月 月份 期间", True
)


def _is_total(column: str) -> pl.Expr:
    return pl.col(column).str.to_lowercase().is_in(TOTALS)


CARDS = Kind(
    "cards",
    (
        PERIOD,
        Column("issuer", Cell.NAME, "issuing_city home_city origin from 发卡城市 发卡地", True),
        Column("city", Cell.NAME, "city_of_use destination to 消费城市 使用城市 交易城市 消费地", True),
        Column("transactions", Cell.COUNT, "count trips 交易量 交易笔数 笔数", True, may_be_empty=True),
    ),
    tidy=lambda rows: rows.drop_nulls("transactions").filter(~_is_total("issuer"), ~_is_total("city")),
    counts=("transactions",),
    wide=("issuer", "city"),
)

CARD_TOTALS = Kind(
    "card-totals",
    (
        PERIOD,
        Column("city", Cell.NAME, "城市", True),
        Column("issued", Cell.COUNT, "发卡地交易量"),
        Column("spent", Cell.COUNT, "消费地交易量 消费量"),
    ),
    tidy=lambda rows: rows.filter(pl.coalesce("issued", "spent").is_not_null(), ~_is_total("city")),
    counts=("issued", "spent"),
)
