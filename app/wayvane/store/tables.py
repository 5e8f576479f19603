"""The database's tables. `wayvane_migrations` creates them, and a test keeps the two alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

import polars as pl
import sqlalchemy as sa

from wayvane.store.bulk import stored_day

metadata = sa.MetaData(naming_convention={"pk": "pk_%(table_name)s", "ix": "ix_%(table_name)s_%(column_0_name)s"})


@dataclass
class Shape:
    """How one kind of observation is stored.

    The names that repeat from row to row stand once, in a table of series. The rows are keyed by time first, so a
    span of time is read, counted or deleted in one sweep. Dates are days and times are seconds since 1970.
    """

    kind: str
    time: tuple[str, pl.DataType]
    series: tuple[str, ...]
    values: Mapping[str, pl.DataType]
    group: tuple[str, ...]
    """What users count series by: the route, airport, hub or city."""
    detail: Mapping[str, pl.DataType] = field(default_factory=dict)
    """Further key columns."""
    lowest: tuple[str, ...] = ()
    """Values of which a second sighting keeps the lower."""
    latest: tuple[str, ...] = ()
    """Values of which a second sighting has the last word, even if its cell is empty."""
    named: tuple[str, ...] = ()
    """The series' columns that hold names, each of which is stored in its first spelling."""
    shares_names_with: tuple[str, ...] = ()
    whole: tuple[str, ...] = ()
    """With `replace`, an import replaces all rows that share these columns with one of its own."""
    news: str | None = None
    """The column that is filled in the rows by which the feed's freshness is judged."""

    def __post_init__(self) -> None:
        name = self.kind.replace("-", "_")
        self.when, self.when_type = self.time
        self.together = [column for column in self.series if not self.whole or column in self.whole]
        """Rows of one time that share these must be written in one batch."""
        self.key = [self.when, *self.series, *self.detail]
        self.schema = pl.Schema([self.time, *((n, pl.String()) for n in self.series), *self._rest().items()])
        self.row_key = [self.when, "series", *self.detail]
        self.row_schema = pl.Schema([self.time, ("series", pl.UInt32()), *self._rest().items()])
        self.series_schema = pl.Schema({"series": pl.UInt32(), **dict.fromkeys(self.series, pl.String())})
        self.series_table = sa.Table(
            f"{name}_series",
            metadata,
            sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
            *(sa.Column(column, sa.Text, nullable=False) for column in self.series),
        )
        columns = (
            sa.Column(column, _sql_type(dtype), primary_key=column in self.row_key, autoincrement=False)
            for column, dtype in self.row_schema.items()
        )
        self.table = sa.Table(name, metadata, *columns, sqlite_with_rowid=False)

    def within(self, first: date | None, last: date | None) -> list[sa.ColumnElement[bool]]:
        when = self.table.c[self.when]
        after = [when >= stored_day(first, self.when_type)] if first else []
        return after + ([when < stored_day(last + timedelta(1), self.when_type)] if last else [])

    def _rest(self) -> dict[str, pl.DataType]:
        return {**self.detail, **self.values}


def _sql_type(dtype: pl.DataType) -> type[sa.types.TypeEngine[Any]]:
    if dtype.is_float():
        return sa.Double
    return {pl.String: sa.Text, pl.Datetime: sa.BigInteger}.get(dtype.base_type(), sa.Integer)


DATE, TEXT, FLAG, SHORT, REAL, DOUBLE = pl.Date(), pl.String(), pl.Boolean(), pl.Int16(), pl.Float32(), pl.Float64()
INSTANT = pl.Datetime("us", "UTC")
READINGS: dict[str, pl.DataType] = {
    **dict.fromkeys(("temp_c", "dewpoint_c", "wind_kt", "gust_kt", "precip_mm", "visibility_km", "ceiling_ft"), REAL),
    **dict.fromkeys(("thunder", "snow"), FLAG),
}

SHAPES = {
    shape.kind: shape
    for shape in (
        Shape(
            "fares",
            time=("query_date", DATE),
            series=("origin", "destination", "airline", "flight", "cabin", "currency", "stops", "bags", "seller"),
            group=("origin", "destination"),
            detail={"nights": SHORT, "departure_date": DATE, "second": pl.Int32()},  # of the day; 0 without a time
            values={"departure_time": TEXT, "price": DOUBLE, "sold_out": FLAG},
            lowest=("price",),
            latest=("sold_out",),
            named=("origin", "destination", "airline", "seller"),
            news="price",
        ),
        Shape(
            "flights",
            time=("flight_date", DATE),
            series=("carrier", "flight_number", "origin", "destination"),
            values={"sched_dep": SHORT, "sched_arr": SHORT, "tail_number": TEXT, "dep_delay": REAL, "arr_delay": REAL}
            | {"cancelled": FLAG, "diverted": FLAG, "distance": REAL, "estimates": TEXT},
            group=("origin",),
            news="dep_delay",
        ),
        Shape(
            "weather",
            time=("time", INSTANT),
            series=("airport",),
            group=("airport",),
            values=READINGS,
        ),
        Shape(
            "weather-forecasts",
            time=("time", INSTANT),
            series=("airport",),
            group=("airport",),
            detail={"issued": INSTANT},
            values=READINGS,
        ),
        Shape(
            "flow",
            time=("timestamp", pl.Datetime("us")),
            series=("hub",),
            group=("hub",),
            values={"passengers": DOUBLE, "calendars": TEXT, "passes": TEXT},
            named=("hub",),
            news="passengers",
        ),
        Shape(
            "flow-inputs",
            time=("timestamp", pl.Datetime("us")),
            series=("hub", "name"),
            group=("hub", "name"),
            values={"value": DOUBLE},
            named=("hub", "name"),
            shares_names_with=("flow",),
        ),
        Shape(
            "cards",
            time=("period", DATE),
            series=("issuer", "city"),
            group=("issuer",),
            values={"transactions": DOUBLE, "amount": DOUBLE},
            named=("issuer", "city"),
            shares_names_with=("card-totals",),
            whole=("period", "issuer"),
            news="period",
        ),
        Shape(
            "card-totals",
            time=("period", DATE),
            series=("city",),
            group=("city",),
            values=dict.fromkeys(("issued", "spent", "issued_amount", "spent_amount"), DOUBLE),
            named=("city",),
            shares_names_with=("cards",),
            news="period",
        ),
    )
}

# The days that each import or deletion touched. Servers follow it.
changes = sa.Table(
    "changes",
    metadata,
    sa.Column("revision", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("first_day", sa.Date, nullable=False),
    sa.Column("last_day", sa.Date, nullable=False),
    sa.Column("simulated", sa.Boolean, nullable=False),
    sa.Column("token", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("rows", sa.LargeBinary),  # of a small change, as Arrow
    sa.Column("removes", sa.Boolean, nullable=False, server_default=sa.true()),
)

# The rows of each group in each block of days. Times are as the kind's own table has them.
tallies = sa.Table(
    "tallies",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("block", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("other_name", sa.Text, primary_key=True),  # empty, unless a group has two
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("rows", "first", "last")),
    sqlite_with_rowid=False,
)

# The rows that conflicted with others when a migration merged keys. Each is JSON, with its values as they were stored.
set_aside = sa.Table(
    "set_aside",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("row", sa.JSON, nullable=False),
)

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("version", sa.Text, primary_key=True),
    sa.Column("manifest", sa.JSON, nullable=False),
    sa.Column("track_record", sa.JSON),
)

# A stack for each task, whose top is live.
promotions = sa.Table(
    "promotions",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("task", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("chosen_at", sa.Double),  # when an operator promoted it, or rolled back to it
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("task", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False, index=True),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("step", sa.Text),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("result", sa.JSON),
    sa.Column("error", sa.Text),
    sa.Column("queued_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double),
    sa.Column("lease_until", sa.Double),
)

watches = sa.Table(
    "watches",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("route", sa.Text, nullable=False, index=True),  # its two ends, as JSON
    sa.Column("request", sa.Text, nullable=False),  # as JSON
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("expires_on", sa.Date, nullable=False),
    sa.Column("has_waited", sa.Boolean, nullable=False),  # whether its advice has ever been to wait
    sa.Column("is_open", sa.Boolean, nullable=False),  # until its deadline has passed
    sqlite_autoincrement=True,
)

alerts = sa.Table(
    "alerts",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("watch", sa.Integer, nullable=False),
    sa.Column("type", sa.Text, nullable=False),
    sa.Column("details", sa.Text, nullable=False),  # as JSON
    sa.Column("raised_at", sa.Double, nullable=False),
    sa.Column("expires_on", sa.Date, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("post_at", sa.Double, index=True),  # null once the webhook has taken it, or if there is none
    sa.Index("ix_alerts_watch", "watch", "type", unique=True),
    sqlite_autoincrement=True,
)
