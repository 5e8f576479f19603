"""Announced departures, weather forecasts and more readings. ICAO's codes become IATA's."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

from wayvane_migrations.merging import Row, merge_series
from wayvane_models.names import airline_code, airport_code, joined_legs

revision = "0007"
down_revision = "0006"

REASON = "the same row is stored under the airport's or the airline's other code"
OLD_READINGS: dict[str, Any] = dict.fromkeys(
    ("temp_c", "dewpoint_c", "wind_kt", "gust_kt", "precip_mm", "visibility_km"), sa.Double
)
NEW_READINGS: dict[str, Any] = {"ceiling_ft": sa.Double, "thunder": sa.Integer, "snow": sa.Integer}
SPELL: dict[str, Callable[[str], str]] = {"airline": airline_code, "carrier": airline_code, "flight": joined_legs}
SPELL |= dict.fromkeys(("origin", "destination", "airport"), airport_code)


def upgrade() -> None:
    op.execute("UPDATE changes SET rows = NULL")
    op.add_column("flights", sa.Column("estimates", sa.Text))
    for name, kind in NEW_READINGS.items():
        op.add_column("weather", sa.Column(name, kind))
    op.create_table(
        "weather_forecasts_series",
        sa.Column("id", sa.Integer, autoincrement=False),
        sa.Column("airport", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_weather_forecasts_series"),
    )
    key = {"time": sa.BigInteger, "series": sa.Integer, "issued": sa.BigInteger}
    op.create_table(
        "weather_forecasts",
        *(sa.Column(name, kind, autoincrement=False) for name, kind in key.items()),
        *(sa.Column(name, kind) for name, kind in (OLD_READINGS | NEW_READINGS).items()),
        sa.PrimaryKeyConstraint(*key, name="pk_weather_forecasts"),
        sqlite_with_rowid=False,
    )
    for table in ("fares", "flights", "weather"):
        merge_series(table, _in_iata_codes, REASON, lowest="price" if table == "fares" else None)


def _in_iata_codes(names: Row) -> Row:
    return {column: SPELL[column](name) if column in SPELL else name for column, name in names.items()}
