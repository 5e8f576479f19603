"""The record of model versions, and of which are live."""

from typing import Any

import sqlalchemy as sa

from wayvane.errors import Conflict, Unknown
from wayvane.store.database import Database
from wayvane.store.tables import promotions, versions


class Versions:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, task: str, version: str, manifest: dict[str, Any], *, live: bool) -> None:
        with self.database.writing("versions") as connection:
            connection.execute(sa.insert(versions).values(task=task, version=version, manifest=manifest))
            if live:
                connection.execute(sa.insert(promotions).values(task=task, version=version))

    def of(self, task: str) -> list[sa.RowMapping]:
        """Newest first."""
        query = sa.select(versions).where(versions.c.task == task).order_by(versions.c.version.desc())
        with self.database.reading() as connection:
            return list(connection.execute(query).mappings())

    def get(self, task: str, version: str) -> sa.RowMapping:
        with self.database.reading() as connection:
            return _get(connection, task, version)

    def live(self) -> dict[str, tuple[str, dict[str, Any] | None]]:
        """Each task's live version, with its track record."""
        tops = sa.select(sa.func.max(promotions.c.id)).group_by(promotions.c.task)
        same = (versions.c.task == promotions.c.task) & (versions.c.version == promotions.c.version)
        query = sa.select(*versions.c["task", "version", "track_record"]).join(promotions, same)
        with self.database.reading() as connection:
            rows = connection.execute(query.where(promotions.c.id.in_(tops)))
            return {task: (version, record) for task, version, record in rows}

    def previous(self, task: str) -> str:
        with self.database.reading() as connection:
            return _previous(connection, task)

    def promote(self, task: str, version: str) -> None:
        with self.database.writing("versions") as connection:
            _get(connection, task, version)
            if _stack(connection, task)[:1] != [version]:
                connection.execute(sa.insert(promotions).values(task=task, version=version))

    def roll_back(self, task: str) -> str:
        with self.database.writing("versions") as connection:
            previous = _previous(connection, task)
            theirs = sa.select(sa.func.max(promotions.c.id)).filter_by(task=task, version=previous).scalar_subquery()
            connection.execute(sa.delete(promotions).where(promotions.c.task == task, promotions.c.id > theirs))
        return previous

    def prune(self, task: str, keep: int) -> list[str]:
        """Forget all but the `keep` newest versions, the live one and the one before it."""
        newest_first = sa.select(versions.c.version).filter_by(task=task).order_by(versions.c.version.desc())
        with self.database.writing("versions") as connection:
            spared = _stack(connection, task)[:2]
            pruned = [version for version in connection.scalars(newest_first).all()[keep:] if version not in spared]
            for table in (promotions, versions):
                connection.execute(sa.delete(table).where(table.c.task == task, table.c.version.in_(pruned)))
        return pruned

    def record(self, task: str, version: str, track_record: dict[str, Any]) -> None:
        with self.database.writing("versions") as connection:
            connection.execute(
                sa.update(versions).filter_by(task=task, version=version), {"track_record": track_record}
            )


def _get(connection: sa.Connection, task: str, version: str) -> sa.RowMapping:
    row = connection.execute(sa.select(versions).filter_by(task=task, version=version)).mappings().first()
    if row is None:
        raise Unknown(f"There is no {task} version {version!r}. `wayvane models` and GET /models list them.")
    return row


def _stack(connection: sa.Connection, task: str) -> list[str]:
    """The versions that have been live, latest first."""
    query = sa.select(promotions.c.version).filter_by(task=task).order_by(promotions.c.id.desc())
    return list(dict.fromkeys(connection.scalars(query)))


def _previous(connection: sa.Connection, task: str) -> str:
    stack = _stack(connection, task)
    if len(stack) < 2:
        raise Conflict(f"No {task} version was live before the present one, so there is nothing to roll back to.")
    return stack[1]
