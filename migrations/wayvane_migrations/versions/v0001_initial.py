"""Observations, versions and jobs."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    day, second, whole, real, text = sa.Integer, sa.BigInteger, sa.Integer, sa.Double, sa.Text
    _observations(
        "fares",
        ["origin", "destination", "airline", "flight", "cabin", "currency"],
        {"query_date": day, "series": whole, "nights": whole, "departure_date": day},
        {"departure_time": text, "price": real, "sold_out": whole},
    )
    _observations(
        "flights",
        ["carrier", "flight_number", "origin", "destination"],
        {"flight_date": day, "series": whole},
        {"sched_dep": whole, "sched_arr": whole, "tail_number": text, "dep_delay": real, "arr_delay": real}
        | {"cancelled": whole, "diverted": whole, "distance": real},
    )
    _observations(
        "weather",
        ["airport"],
        {"time": second, "series": whole},
        dict.fromkeys(["temp_c", "dewpoint_c", "wind_kt", "gust_kt", "precip_mm", "visibility_km"], real),
    )
    _observations("flow", ["hub"], {"timestamp": second, "series": whole}, {"passengers": real, "calendars": text})
    _observations("cards", ["issuer", "city"], {"period": day, "series": whole}, {"transactions": real})
    _observations("card_totals", ["city"], {"period": day, "series": whole}, {"issued": real, "spent": real})

    _table(
        "changes",
        {"revision": whole},
        {"kind": text, "first_day": sa.Date, "last_day": sa.Date, "simulated": sa.Boolean},
    )
    _table("versions", {"task": text, "version": text}, {"manifest": sa.JSON}, {"track_record": sa.JSON})
    _table("promotions", {"id": whole}, {"task": text, "version": text})
    _table(
        "jobs",
        {"id": whole},
        {"task": text, "state": text, "attempts": whole, "progress": real, "queued_at": real},
        {"step": text, "result": sa.JSON, "error": text, "finished_at": real, "lease_until": real},
    )
    op.create_index("ix_jobs_state", "jobs", ["state"])


def _observations(name: str, series: list[str], key: dict[str, Any], values: dict[str, Any]) -> None:
    _table(f"{name}_series", {"id": sa.Integer}, dict.fromkeys(series, sa.Text))
    _table(name, key, {}, values, sqlite_with_rowid=False)


def _table(
    name: str, key: dict[str, Any], required: dict[str, Any], optional: dict[str, Any] | None = None, **options: Any
) -> None:
    op.create_table(
        name,
        *(sa.Column(column, kind, nullable=False) for column, kind in (key | required).items()),
        *(sa.Column(column, kind) for column, kind in (optional or {}).items()),
        sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"),
        **options,
    )
