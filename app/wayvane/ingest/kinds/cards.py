"""Transit cards: whole matrices, and periods of which only the totals are known."""

from wayvane.ingest.kind import Cell, Column, Kind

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
        Column("transactions", Cell.COUNT, "count trips 交易量 交易笔数 笔数", True, may_be_empty=True),
    ),
    values=("transactions",),
    counts=("transactions",),
    wide=("issuer", "city"),
)

CARD_TOTALS = Kind(
    "card-totals",
    (
        PERIOD,
        Column("city", Cell.NAME, "城市", True, is_place=True),
        Column("issued", Cell.COUNT, "发卡地交易量"),
        Column("spent", Cell.COUNT, "消费地交易量 消费量"),
    ),
    values=("issued", "spent"),
    counts=("issued", "spent"),
)
