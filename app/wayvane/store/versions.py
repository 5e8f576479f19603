"""The record of model versions, and of which are live."""

import time
from typing import Any

import sqlalchemy as sa

from wayvane.errors import Conflict, Unknown
from wayvane.store.database import Database
from wayvane.store.tables import jobs, promotions, versions


class Versions:
    def __init__(self, database: Database) -> None:
        self.database = database

    def add(self, manifest: dict[str, Any], asked_at: float, job: int | None = None) -> dict[str, Any]:
        """Record a version, and return its manifest as recorded.

        One that passed the gate goes live, unless an operator has decided otherwise since its training was asked for.
        """
        task, version = manifest["task"], manifest["version"]
        with self.database.writing("versions") as connection:
            if manifest["passed_gate"] and (reason := _overruled(connection, task, asked_at, job)):
                manifest = manifest | {"passed_gate": False, "gate": f"{manifest['gate']} {reason}"}
            connection.execute(sa.insert(versions).values(task=task, version=version, manifest=manifest))
            if manifest["passed_gate"]:
                connection.execute(sa.insert(promotions).values(task=task, version=version))
        return manifest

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

    def previous(self, task: str, expected: str | None = None) -> str:
        with self.database.reading() as connection:
            return _previous(connection, task, expected)

    def promote(self, task: str, version: str) -> None:
        with self.database.writing("versions") as connection:
            _get(connection, task, version)
            if _stack(connection, task)[:1] != [version]:
                connection.execute(sa.insert(promotions).values(task=task, version=version))
            _note_choice(connection, task)

    def roll_back(self, task: str, expected: str | None = None) -> str:
        """`expected` is the version to leave. Naming it makes a rollback safe to send again."""
        with self.database.writing("versions") as connection:
            previous = _previous(connection, task, expected)
            theirs = sa.select(sa.func.max(promotions.c.id)).filter_by(task=task, version=previous).scalar_subquery()
            connection.execute(sa.delete(promotions).where(promotions.c.task == task, promotions.c.id > theirs))
            _note_choice(connection, task)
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


def _previous(connection: sa.Connection, task: str, expected: str | None) -> str:
    stack = _stack(connection, task)
    if expected and stack and stack[0] != expected:
        raise Conflict(f"The live {task} version is {stack[0]}, not {expected}, so nothing changed.", live=stack[0])
    if len(stack) < 2:
        raise Conflict(f"No {task} version was live before the present one, so there is nothing to roll back to.")
    return stack[1]


def _note_choice(connection: sa.Connection, task: str) -> None:
    top = sa.select(sa.func.max(promotions.c.id)).filter_by(task=task).scalar_subquery()
    connection.execute(sa.update(promotions).where(promotions.c.id == top).values(chosen_at=time.time()))


def _overruled(connection: sa.Connection, task: str, asked_at: float, job: int | None) -> str | None:
    if connection.scalar(sa.select(sa.exists().where(promotions.c.task == task, promotions.c.chosen_at >= asked_at))):
        return "But a version was promoted or rolled back to after this training was asked for, and that choice stands."
    if job and connection.scalar(sa.select(jobs.c.state).filter_by(id=job).with_for_update()) == "cancelled":
        return "But its job was cancelled."
    return None
