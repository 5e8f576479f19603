"""Inputs to flow forecasts, and card use in money."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute("UPDATE changes SET rows = NULL")
    for table, column in (("cards", "amount"), ("card_totals", "issued_amount"), ("card_totals", "spent_amount")):
        op.add_column(table, sa.Column(column, sa.Double))
    op.create_table(
        "flow_inputs_series",
        sa.Column("id", sa.Integer, autoincrement=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("hub", "name")),
        sa.PrimaryKeyConstraint("id", name="pk_flow_inputs_series"),
    )
    op.create_table(
        "flow_inputs",
        sa.Column("timestamp", sa.BigInteger, autoincrement=False),
        sa.Column("series", sa.Integer, autoincrement=False),
        sa.Column("value", sa.Double),
        sa.PrimaryKeyConstraint("timestamp", "series", name="pk_flow_inputs"),
        sqlite_with_rowid=False,
    )
