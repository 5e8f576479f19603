"""Flow: the passengers of a hub in each step, and what is known in advance that may move them."""

import polars as pl

from wayvane.ingest.kind import OFFSET, Cell, Check, Column, Kind, RowWarning

calendars = pl.col("calendars").str.extract_all(r"[^\s,;/|]+")
YES_OR_NO = (("yes", "1"), ("true", "1"), ("是", "1"), ("no", "0"), ("false", "0"), ("否", "0"))
TIMES = (
    "datetime date+time date+hour year+month+day+hour year+month+day date time period "
    "year+week week year+month year+quarter month quarter day year "
    "日期+时间 日期+小时 年+月+日 日期 时间 年+月 月份"
)


def _is_running_total() -> pl.Expr:
    rises = pl.col("passengers").sort_by("timestamp").diff()
    is_often = (pl.max("timestamp") - pl.min("timestamp")).dt.total_days() <= 31 * pl.len()
    return (is_often & ((rises > 0).sum() >= pl.max_horizontal(14, 0.95 * (rises != 0).sum()))).over("hub")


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
    row_warnings=(RowWarning("the hub's counts only ever rise, as a running total does", _is_running_total()),),
    values=("passengers",),
    tidy=lambda rows: rows.with_columns(calendars.list.join(" "), passes=pl.col(OFFSET).cast(pl.String)),
    counts=("passengers",),
    wide=("hub",),
)

FLOW_INPUTS = Kind(
    "flow-inputs",
    (
        FLOW.columns[0]._replace(required=False, is_place=False),
        Column("timestamp", Cell.LOCAL_TIME, TIMES, True),
        Column("name", Cell.NAME, "input variable feature regressor 名称 变量", True),
        Column("value", Cell.NUMBER, "值 数值", True, True, words=YES_OR_NO),
    ),
    values=("value",),
    tidy=lambda rows: rows.with_columns(pl.col("hub").fill_null("")),
    export=lambda rows: rows.with_columns(pl.col("hub").replace("", None)),
    counts=("value",),
    wide=("name",),
)
