"""Watches and their alerts. One lock covers all writes, so ids become visible in order and polling skips none."""

import time
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa

from wayvane.errors import Unknown
from wayvane.store.database import Database
from wayvane.store.tables import alerts, watches

LOCK = "watches"


class NewAlert(NamedTuple):
    watch: int
    type: str
    details: str


class Watches:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, route: str, request: str, expires_on: date, has_waited: bool) -> sa.RowMapping:
        values = {"route": route, "request": request, "expires_on": expires_on, "has_waited": has_waited}
        new = sa.insert(watches).values(**values, created_at=time.time(), is_open=True).returning(watches)
        with self.database.writing(LOCK) as connection:
            return connection.execute(new).mappings().one()

    def get(self, number: int) -> sa.RowMapping:
        if found := self._rows(sa.select(watches).filter_by(id=number)):
            return found[0]
        raise Unknown(f"There is no watch {number}. GET /watches lists them.")

    def after(self, number: int, limit: int) -> Sequence[sa.RowMapping]:
        return self._rows(sa.select(watches).where(watches.c.id > number).order_by(watches.c.id).limit(limit))

    def end(self, number: int) -> None:
        """Its alerts stay, for those who have yet to see them."""
        self.get(number)
        with self.database.writing(LOCK) as connection:
            connection.execute(sa.delete(watches).filter_by(id=number))

    def forget(self, today: date) -> None:
        with self.database.writing(LOCK) as connection:
            for table in (watches, alerts):
                connection.execute(sa.delete(table).where(table.c.expires_on <= today))

    def newest(self) -> list[sa.RowMapping]:
        """Its id and time, which no other has even after a restore. Empty if there is no watch."""
        return list(self._rows(sa.select(*watches.c["id", "created_at"]).order_by(watches.c.id.desc()).limit(1)))

    def routes(self) -> dict[str, float]:
        """Those with open watches, each with the time of its newest."""
        query = sa.select(watches.c.route, sa.func.max(watches.c.created_at)).filter_by(is_open=True)
        with self.database.reading() as connection:
            return {row[0]: row[1] for row in connection.execute(query.group_by(watches.c.route))}

    def open_on(self, routes: Collection[str]) -> Sequence[sa.Row[Any]]:
        query = sa.select(*watches.c["id", "request", "has_waited"]).where(
            watches.c.route.in_(routes), watches.c.is_open
        )
        with self.database.reading() as connection:
            return connection.execute(query.order_by(watches.c.route)).all()

    def raised(self, numbers: Collection[int]) -> set[tuple[int, str]]:
        with self.database.reading() as connection:
            return _raised(connection, numbers)

    def record(self, new: Sequence[NewAlert], waiting: Collection[int], closed: Collection[int], *, post: bool) -> None:
        """Another server may have raised an alert first, and a watch may have been ended meanwhile."""
        numbers, now = {alert.watch for alert in new}, time.time()
        with self.database.writing(LOCK) as connection:
            ends = sa.select(*watches.c["id", "expires_on"]).where(watches.c.id.in_(numbers))
            expiry, raised = {row.id: row.expires_on for row in connection.execute(ends)}, _raised(connection, numbers)
            shared = {"raised_at": now, "attempts": 0, "post_at": now if post else None}
            if rows := [
                alert._asdict() | shared | {"expires_on": expiry[alert.watch]}
                for alert in new
                if alert.watch in expiry and alert[:2] not in raised
            ]:
                connection.execute(sa.insert(alerts), rows)
            connection.execute(sa.update(watches).where(watches.c.id.in_(waiting)).values(has_waited=True))
            connection.execute(sa.update(watches).where(watches.c.id.in_(closed)).values(is_open=False))

    def alerts_after(self, number: int, limit: int) -> Sequence[sa.RowMapping]:
        return self._rows(sa.select(alerts).where(alerts.c.id > number).order_by(alerts.c.id).limit(limit))

    def claim_posts(self, limit: int, lease_seconds: float) -> Sequence[sa.RowMapping]:
        """Alerts that are due, the least tried first. Unless `settle_posts` follows, they fall due again."""
        due = sa.select(alerts.c.id).where(alerts.c.post_at <= time.time())
        if not self._rows(due.limit(1)):
            return []
        claim = sa.update(alerts).where(alerts.c.id.in_(due.order_by(alerts.c.attempts, alerts.c.id).limit(limit)))
        claim = claim.values(post_at=time.time() + lease_seconds, attempts=alerts.c.attempts + 1)
        with self.database.writing(LOCK) as connection:
            return connection.execute(claim.returning(alerts)).mappings().all()

    def settle_posts(self, next_times: Mapping[int, float | None]) -> None:
        update = sa.update(alerts).where(alerts.c.id == sa.bindparam("alert"), alerts.c.post_at.is_not(None))
        with self.database.writing(LOCK) as connection:
            connection.execute(update, [{"alert": alert, "post_at": at} for alert, at in next_times.items()])

    def count_undelivered(self) -> int:
        failed = sa.select(sa.func.count()).where(alerts.c.post_at.is_not(None), alerts.c.attempts > 1)
        with self.database.reading() as connection:
            return connection.scalar(failed) or 0

    def _rows(self, query: sa.Select[Any]) -> Sequence[sa.RowMapping]:
        with self.database.reading() as connection:
            return connection.execute(query).mappings().all()


def _raised(connection: sa.Connection, numbers: Collection[int]) -> set[tuple[int, str]]:
    query = sa.select(*alerts.c["watch", "type"]).where(alerts.c.watch.in_(numbers))
    return {(watch, kind) for watch, kind in connection.execute(query)}
