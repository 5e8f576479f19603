"""Flow: the passengers of a hub in each hour, day, week or month."""

import polars as pl

from wayvane.ingest.kind import OFFSET, Cell, Check, Column, Kind

calendars = pl.col("calendars").str.extract_all(r"[^\s,;/|]+")
TIMES = (
    "datetime date+time date+hour year+month+day+hour year+month+day date time period "
    "year+week week year+month year+quarter month quarter day year "
    "日期+时间 日期+小时 年+月+日 日期 时间 年+月 月份"
)


FLOW = Kind(
    "flow",
    (
        Column(
            "hub",
            Cell.NAME,
            "airport station control_point checkpoint port 枢纽 机场 车站 站点 口岸",
            True,
            is_place=True,
        ),
        Column("timestamp", Cell.LOCAL_TIME, TIMES, True, past=True),
        Column(
            "passengers",
            Cell.COUNT,
            "pax pax_total total count throughput ridership 客流量 客流 旅客人数 人次",
            True,
            True,
        ),
        Column("calendars", Cell.CODE, "calendar country 国家"),
    ),
    checks=(
        Check(
            "calendars",
            "is not a list of ISO 3166 codes, such as HK CN",
            ~calendars.list.eval(pl.element().str.contains("^[A-Z]{2,3}(-[A-Z0-9]{1,3})?$")).list.all(),
        ),
    ),
    values=("passengers",),
    tidy=lambda rows: rows.with_columns(calendars.list.join(" "), passes=pl.col(OFFSET).cast(pl.String)),
    counts=("passengers",),
    wide=("hub",),
)
