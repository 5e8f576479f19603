"""A token for each change, the time of each choice of a version, and whether a version was trained from files."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("changes", sa.Column("token", sa.BigInteger, nullable=False, server_default="0"))
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    op.execute(f"UPDATE changes SET token = {'random()' if on_sqlite else 'random() * 1e18'}")
    op.add_column("promotions", sa.Column("chosen_at", sa.Double))
    _mark_versions_from_files()
    for name in ("fares", "flights", "weather", "flow", "cards", "card_totals"):
        _name_lost_series(name)


def _mark_versions_from_files() -> None:
    connection = op.get_bind()
    versions = sa.table("versions", sa.column("task"), sa.column("version"), sa.column("manifest", sa.JSON))
    for task, version, manifest in connection.execute(sa.select(versions)).all():
        if any(note.startswith("The flights came from ") for note in manifest["notes"]):
            marked = sa.update(versions).values(manifest=manifest | {"from_files": True})
            connection.execute(marked.filter_by(task=task, version=version))


def _name_lost_series(name: str) -> None:
    """After a restore under a running server, 0.1.0 could store rows whose series the database no longer named."""
    connection = op.get_bind()
    series = sa.Table(f"{name}_series", sa.MetaData(), autoload_with=connection)
    named = set(connection.scalars(sa.select(series.c.id)))
    used = connection.scalar(sa.text(f"SELECT coalesce(max(series), -1) FROM {name}"))
    if lost := sorted(set(range(max({used, *named}) + 1)) - named):
        rows = [dict.fromkeys(series.c.keys(), f"LOST{number}") | {"id": number} for number in lost]
        connection.execute(sa.insert(series), rows)
