"""Flow: the passengers of a hub in each hour, day, week or month."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from wayvane.ingest.kind import Cell, Check, Column, Kind

calendars = pl.col("calendars").str.extract_all(r"[^\s,;/|]+")
TIMES = (
    "datetime date+time date+hour year+month+day+hour year+month+day date time period week year+month month day "
    "日期+时间 日期+小时 年+月+日 日期 时间 年+月 月份"
)


@lru_cache(1024)
def comes_twice(moment: datetime) -> bool:
    """Whether clocks are put back over this moment anywhere."""
    if moment.hour not in (23, 0, 1, 2, 3):
        return False
    zones = map(ZoneInfo, available_timezones())
    return any(zone.utcoffset(moment) > zone.utcoffset(moment.replace(fold=1)) for zone in zones)  # type: ignore[operator]


def _repeated_by_summer_time(repeats: pl.DataFrame) -> pl.Series:
    """Two rows for an hour that comes twice. A hub with two rows for many steps has them for another reason."""
    rare = repeats.select((pl.col("rows") == 2) & (pl.len().over("hub", pl.col("timestamp").dt.truncate("1mo")) <= 2))
    return pl.Series([few and comes_twice(time) for few, time in zip(rare["rows"], repeats["timestamp"], strict=True)])


FLOW = Kind(
    "flow",
    (
        Column("hub", Cell.NAME, "airport station control_point checkpoint port 枢纽 机场 车站 站点 口岸", True),
        Column("timestamp", Cell.LOCAL_TIME, TIMES, True),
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
    tidy=lambda rows: rows.drop_nulls("passengers").with_columns(calendars.list.join(" ")),
    counts=("passengers",),
    added_up=_repeated_by_summer_time,
    wide=("hub",),
)
