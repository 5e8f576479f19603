"""The log of imports and deletions, by which servers and caches follow the store."""

import secrets
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from wayvane.store.tables import changes

MAX_ROWS = 4000
"""Of a change that keeps its rows."""
KEPT, PRUNE_EVERY = 2000, 100
"""Of the newest changes. A server that falls further behind reads the store again."""

AFTER = (
    sa.select(
        *changes.c["revision", "token", "kind", "first_day", "last_day", "simulated", "removes"],
        sa.case((changes.c.kind.in_(sa.bindparam("kinds", expanding=True)), changes.c.rows)),
    )
    .where(changes.c.revision > sa.bindparam("after"))
    .order_by(changes.c.revision)
)


class Revision(NamedTuple):
    """A state of the store. A database that goes back in time uses its numbers again, but never a token."""

    number: int = 0
    token: int = 0


class Change(NamedTuple):
    revision: Revision
    kind: str
    first_day: date
    last_day: date
    simulated: bool
    removes: bool
    rows: pl.DataFrame | None
    """Those that it added or updated, as they then stood, if they were few."""


def log(
    connection: sa.Connection,
    kind: str,
    first: date,
    last: date,
    *,
    rows: pl.DataFrame | None = None,
    removes: bool = True,
    simulated: bool = False,
) -> None:
    if removes:  # deleted rows must not live on here
        connection.execute(sa.update(changes).filter_by(kind=kind).where(changes.c.rows.is_not(None)).values(rows=None))
    row = {"kind": kind, "first_day": first, "last_day": last, "simulated": simulated, "removes": removes}
    row |= {
        "token": secrets.randbits(62),
        "rows": None if rows is None else rows.write_ipc_stream(None, compression="lz4").getvalue(),
    }
    revision = connection.execute(sa.insert(changes).returning(changes.c.revision), row).scalar_one()
    if revision % PRUNE_EVERY == 0:
        connection.execute(sa.delete(changes).where(changes.c.revision < revision - KEPT, ~changes.c.simulated))


def latest(connection: sa.Connection) -> Revision:
    query = sa.select(*changes.c["revision", "token"]).order_by(changes.c.revision.desc()).limit(1)
    return Revision(*connection.execute(query).first() or ())


def has(connection: sa.Connection, revision: Revision) -> bool:
    token = connection.scalar(sa.select(changes.c.token).filter_by(revision=revision.number))
    return token == revision.token or not revision.number


def after(connection: sa.Connection, revision: Revision, with_rows_of: Sequence[str]) -> list[Change] | None:
    """None if the database no longer has the revision: it is too old, or was lost in a restore or a failover."""
    found = [
        Change._make([Revision(number, token), *rest, None if rows is None else pl.read_ipc_stream(rows)])
        for number, token, *rest, rows in connection.execute(AFTER, {"after": revision.number, "kinds": with_rows_of})
    ]
    is_recent = not found or found[-1].revision.number - revision.number <= KEPT
    return found if is_recent and has(connection, revision) else None


def any_simulated(connection: sa.Connection, kinds: Sequence[str]) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(changes.c.simulated, changes.c.kind.in_(kinds)))))
