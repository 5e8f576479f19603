"""Transit cards: whole matrices, and periods of which only the totals are known."""

import polars as pl

from wayvane.ingest.kind import Cell, Check, Column, Kind

TOTALS = ("issued", "spent", "issued_amount", "spent_amount")
DASHES = tuple((dash, "0") for dash in ("-", "--", "\N{EN DASH}", "\N{EM DASH}"))
"""In a table, a dash stands for none, and not for unknown."""
PERIOD = Column(
    "period",
    Cell.PERIOD,
    "date year+month+day year+week year+month year+quarter week month quarter year 周期 日期 年+月 月份 期间",
    True,
    past=True,
)


CARDS = Kind(
    "cards",
    (
        PERIOD,
        Column("issuer", Cell.NAME, "issuing_city home_city origin from 发卡城市 发卡地", True, is_place=True),
        Column("city", Cell.NAME, "city_of_use destination to 消费城市 使用城市 交易城市 消费地", True, is_place=True),
        Column("transactions", Cell.COUNT, "count trips 交易量 交易笔数 笔数", words=DASHES),
        Column("amount", Cell.MONEY, "transaction_amount 金额 交易金额 消费金额", words=DASHES),
    ),
    checks=(Check("amount", "is negative", pl.col("amount") < 0),),
    either=("transactions", "amount"),
    values=("transactions", "amount"),
    keeps_gaps=True,
    counts=("transactions", "amount"),
    wide=("issuer", "city"),
)

CARD_TOTALS = Kind(
    "card-totals",
    (
        PERIOD,
        Column("city", Cell.NAME, "城市", True, is_place=True),
        Column("issued", Cell.COUNT, "发卡地交易量"),
        Column("spent", Cell.COUNT, "消费地交易量 消费量"),
        Column("issued_amount", Cell.MONEY, "发卡地交易金额"),
        Column("spent_amount", Cell.MONEY, "消费地交易金额"),
    ),
    checks=tuple(Check(name, "is negative", pl.col(name) < 0) for name in TOTALS[2:]),
    values=TOTALS,
    counts=TOTALS,
)
