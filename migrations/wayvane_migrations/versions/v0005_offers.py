"""A quote keeps its time and its offer. Fare brands fall into the four cabins, and connections have one spelling."""

import sqlalchemy as sa
from alembic import op

from wayvane_migrations.merging import Row, merge_series
from wayvane_models.names import ONE_WAY, THEN, cabin_named, joined_legs, owner, split_flight_number

revision = "0005"
down_revision = "0004"

REASON = "another spelling of the same cabin or connection has a lower price"
KEY = ("query_date", "series", "nights", "departure_date")
VALUES = {"departure_time": sa.Text, "price": sa.Double, "sold_out": sa.Integer}


def upgrade() -> None:
    for name in ("stops", "bags", "seller"):
        op.add_column("fares_series", sa.Column(name, sa.Text, nullable=False, server_default=""))
    op.execute("UPDATE changes SET rows = NULL")
    _add_second_to_key()
    with_returns = f"SELECT flight FROM fares_series WHERE id IN (SELECT series FROM fares WHERE nights <> {ONE_WAY})"
    round_trips = set(op.get_bind().scalars(sa.text(with_returns)))

    def respelled(row: Row) -> Row:
        row = row | {"cabin": cabin_named(row["cabin"])}
        if THEN not in (legs := joined_legs(row["flight"])):
            return row
        stops = "" if row["flight"] in round_trips else str(legs.count(THEN))
        airline = owner(row["airline"], split_flight_number(legs)[0]) or ""
        return row | {"airline": airline, "flight": legs, "stops": stops}

    merge_series("fares", respelled, REASON, lowest="price")


def _add_second_to_key() -> None:
    """SQLite cannot change a key in place."""
    if op.get_bind().dialect.name == "postgresql":
        op.drop_constraint("pk_fares", "fares")
    op.rename_table("fares", "fares_by_day")
    op.create_table(
        "fares",
        *(sa.Column(name, sa.Integer, autoincrement=False) for name in (*KEY, "second")),
        *(sa.Column(name, kind) for name, kind in VALUES.items()),
        sa.PrimaryKeyConstraint(*KEY, "second", name="pk_fares"),
        sqlite_with_rowid=False,
    )
    columns = ", ".join([*KEY, *VALUES])
    op.execute(f'INSERT INTO fares ({columns}, "second") SELECT {columns}, 0 FROM fares_by_day')
    op.drop_table("fares_by_day")
