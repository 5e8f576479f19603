"""A small change keeps its rows, so that servers follow it without reading the store."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("changes", sa.Column("rows", sa.LargeBinary))
    op.add_column("changes", sa.Column("removes", sa.Boolean, nullable=False, server_default=sa.true()))
