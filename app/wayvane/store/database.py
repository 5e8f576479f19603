"""Connections, transactions and migration, on SQLite or PostgreSQL."""

import os
import socket
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

import sqlalchemy as sa
from filelock import FileLock

from wayvane.errors import Conflict, Invalid, Unavailable
from wayvane.settings import Settings
from wayvane.store import locks
from wayvane.store.tables import metadata

REVISION = "0009"
"""The newest migration. Knowing it spares most starts the import of Alembic."""
OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""
POSTGRESQL_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
PRIMARY_KEYS = sa.text(
    "SELECT count(*) FROM pg_constraint WHERE contype = 'p' AND conname = ANY(:names) AND pg_table_is_visible(conrelid)"
).bindparams(names=[f"pk_{name}" for name in metadata.tables])
INCOMPLETE = (
    "The database's tables are incomplete, as during a restore. If it is from an earlier release, restart Wayvane."
)


class Database:
    def __init__(self, settings: Settings) -> None:
        settings.folder()
        try:
            url = sa.make_url(settings.url().replace("postgres://", "postgresql://", 1))
            self.embedded = url.get_backend_name() == "sqlite"
            options = {"timeout": 60} if self.embedded else POSTGRESQL_OPTIONS
            self.engine = sa.create_engine(
                url, connect_args=options, pool_pre_ping=not self.embedded, max_overflow=-1, hide_parameters=True
            )
        except ImportError as error:
            raise Invalid(f"{error}. For PostgreSQL, install Wayvane with its `postgres` extra.") from None
        except (sa.exc.ArgumentError, ValueError):
            raise Invalid("WAYVANE_DATABASE_URL is not a sqlite:/// or postgresql:// URL.") from None
        if self.embedded and sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise Conflict(f"Wayvane needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}.")
        self.file = Path(url.database or "")
        self._sessions: WeakSet[Any] = WeakSet()
        sa.event.listen(self.engine, "connect", self._on_connect)
        self._migrate(settings.home)
        self._inode = self.file.stat().st_ino if self.embedded else None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A connection whose statements each see what is committed."""
        with self._connected() as connection:
            yield connection
            self._require_whole(connection)

    @contextmanager
    def writing(self, lock: str) -> Iterator[sa.Connection]:
        """A transaction that waits for others with the same lock; on SQLite, for all others."""
        with self._transaction(lock) as connection:
            yield connection
            self._require_whole(connection)

    def ping(self) -> None:
        with self.reading() as connection:
            connection.execute(sa.select(1))

    def try_writing(self) -> None:
        """Fails if an import would."""
        with self.writing("observations") as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = version_num")

    def hang_up(self) -> None:
        """Makes every call that waits for PostgreSQL fail. One that is frozen would keep them waiting for ever."""
        for session in list(self._sessions):
            with suppress(Exception), socket.socket(fileno=os.dup(session.fileno())) as line:
                line.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        driver = self.engine.dialect.loaded_dbapi
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, driver.Error) as wrapped:
            error = getattr(wrapped, "orig", wrapped)
            state = getattr(error, "sqlstate", None)
            if state in ("42P01", "42703"):  # no such table or column
                raise Unavailable(INCOMPLETE) from wrapped
            if isinstance(error, driver.OperationalError) or state == "25006":  # a read-only standby
                cause = str(error).splitlines()[0]
                raise Unavailable(f"The database failed, and nothing was changed: {cause}") from wrapped
            raise

    @contextmanager
    def _transaction(self, lock: str) -> Iterator[sa.Connection]:
        with (
            locks.suspension_deferred(),
            self._connected() as connection,
            locks.sqlite_lock(connection, self.file) if self.embedded else locks.postgresql_lock(connection, lock),
        ):
            yield connection
            locks.require_caller()
            try:
                connection.commit()
            except sa.exc.DBAPIError as error:
                if error.connection_invalidated:
                    raise Unavailable("The database went away during the commit, which may have succeeded.") from error
                raise

    def _require_whole(self, connection: sa.Connection) -> None:
        """A restore of PostgreSQL adds the primary keys last. One of SQLite puts another file in place."""
        if not self.embedded:
            if connection.scalar(PRIMARY_KEYS) < len(metadata.tables):
                raise Unavailable(INCOMPLETE)
        elif not self.file.exists() or self.file.stat().st_ino != self._inode:
            raise Unavailable(f"{self.file} has been moved or replaced, so nothing was changed. Restart Wayvane.")

    def _on_connect(self, session: Any, _: Any) -> None:
        if self.embedded:
            session.isolation_level = None  # `locks` begins the transactions
            session.execute("PRAGMA journal_size_limit = 67108864")
        else:
            self._sessions.add(session)

    def _migrate(self, home: Path) -> None:
        with self._connected() as connection:
            if _revision_of(connection) == REVISION:
                return
        from alembic import command
        from alembic.config import Config

        # SQLite does not wait for other connections when it changes its journal mode, hence the file lock.
        with FileLock(home / "migration.lock"):
            if self.embedded:
                with self._connected() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self._transaction("schema") as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", "wayvane_migrations:.")
                command.upgrade(config, "head")


def _revision_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if revision and revision > REVISION:
        raise Conflict(f"The database is from a newer Wayvane (schema {revision}; this one knows {REVISION}). Upgrade.")
    return revision
