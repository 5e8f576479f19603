"""One spelling for each name, a place for the rows that then conflict, and the passes of a repeated hour."""

import unicodedata

import sqlalchemy as sa
from alembic import op

from wayvane_migrations.merging import Row, merge_series, series_of

revision = "0003"
down_revision = "0002"

REASON = "another spelling of the same name has other values"
NAMES: list[dict[str, tuple[str, ...]]] = [
    {"fares": ("origin", "destination", "airline", "flight", "cabin")},
    {"flights": ("carrier", "flight_number")},
    {"flow": ("hub",)},
    {"cards": ("issuer", "city"), "card_totals": ("city",)},
]
"""The tables of one group share their names."""
CODES = ("flight", "cabin", "carrier", "flight_number")
"""These are in one case already, and only lose their invisible characters."""


def upgrade() -> None:
    op.add_column("flow", sa.Column("passes", sa.Text))
    op.create_table(
        "set_aside",
        sa.Column("id", sa.Integer),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("row", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_set_aside"),
    )
    for tables in NAMES:
        _merge(tables)


def _merge(tables: dict[str, tuple[str, ...]]) -> None:
    """A name keeps its first spelling without invisible characters. If it has none, it stays as artifacts know it."""
    seen = (
        row[each]
        for name, columns in tables.items()
        for row in series_of(name)
        for each in columns
        if each not in CODES
    )
    spellings: dict[str, str] = {}
    for spelling in sorted(dict.fromkeys(seen), key=lambda spelling: spelling != _visible(spelling)):
        spellings.setdefault(_folded(spelling), spelling)

    for name, columns in tables.items():

        def respelled(row: Row, columns: tuple[str, ...] = columns) -> Row:
            return row | {
                each: _visible(row[each]) if each in CODES else spellings[_folded(row[each])] for each in columns
            }

        merge_series(name, respelled, REASON, lowest="price" if name == "fares" else None)


def _visible(name: str) -> str:
    if name.isascii():
        return name
    unseen = {"\u034f", "\u3164", *map(chr, range(0xFE00, 0xFE10))}
    kept = "".join(each for each in name if each not in unseen and unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFC", kept).split())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", _visible(name)).casefold()
