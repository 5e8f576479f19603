"""The log of imports and deletions, by which servers and caches follow the store."""

import secrets
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import sqlalchemy as sa

from wayvane.store.tables import changes


class Revision(NamedTuple):
    """A state of the store. A database that goes back in time uses its numbers again, but never a token."""

    number: int = 0
    token: int = 0


class Change(NamedTuple):
    revision: Revision
    kind: str
    first_day: date
    last_day: date


def log(connection: sa.Connection, kind: str, first: date, last: date, *, simulated: bool = False) -> None:
    row = {"kind": kind, "first_day": first, "last_day": last, "simulated": simulated, "token": secrets.randbits(62)}
    connection.execute(sa.insert(changes), row)


def latest(connection: sa.Connection) -> Revision:
    query = sa.select(*changes.c["revision", "token"]).order_by(changes.c.revision.desc()).limit(1)
    return Revision(*connection.execute(query).first() or ())


def has(connection: sa.Connection, revision: Revision) -> bool:
    token = connection.scalar(sa.select(changes.c.token).filter_by(revision=revision.number))
    return (token or 0) == revision.token


def after(connection: sa.Connection, revision: Revision) -> list[Change] | None:
    """None if the database no longer has the revision, as after a restore or a failover."""
    columns = changes.c["revision", "token", "kind", "first_day", "last_day"]
    query = sa.select(*columns).where(changes.c.revision > revision.number).order_by(changes.c.revision)
    found = [Change(Revision(number, token), *rest) for number, token, *rest in connection.execute(query)]
    return found if has(connection, revision) else None


def any_simulated(connection: sa.Connection, kinds: Sequence[str]) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(changes.c.simulated, changes.c.kind.in_(kinds)))))
