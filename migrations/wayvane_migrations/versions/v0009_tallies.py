"""The number of rows of each route, airport, hub and city, in blocks of 16 days."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

SECONDS = 86_400
KINDS = {
    # its time, the units of that in a day, and the names of a group
    "fares": ("query_date", 1, ["origin", "destination"]),
    "flights": ("flight_date", 1, ["origin"]),
    "weather": ("time", SECONDS, ["airport"]),
    "weather-forecasts": ("time", SECONDS, ["airport"]),
    "flow": ("timestamp", SECONDS, ["hub"]),
    "flow-inputs": ("timestamp", SECONDS, ["hub", "name"]),
    "cards": ("period", 1, ["issuer"]),
    "card-totals": ("period", 1, ["city"]),
}


def upgrade() -> None:
    op.create_table(
        "tallies",
        sa.Column("kind", sa.Text),
        sa.Column("block", sa.Integer, autoincrement=False),
        sa.Column("name", sa.Text),
        sa.Column("other_name", sa.Text),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("rows", "first", "last")),
        sa.PrimaryKeyConstraint("kind", "block", "name", "other_name", name="pk_tallies"),
        sqlite_with_rowid=False,
    )
    for kind, (when, unit, names) in KINDS.items():
        table, by = kind.replace("-", "_"), ", ".join([f'("{when}" + {1_000_000 * unit}) / {16 * unit}', *names])
        columns = by if len(names) == 2 else f"{by}, ''"
        op.execute(
            f"""INSERT INTO tallies SELECT '{kind}', {columns}, count(*), min("{when}"), max("{when}")
            FROM {table} JOIN {table}_series ON id = series GROUP BY {by}"""
        )
