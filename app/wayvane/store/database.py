"""Connections, transactions and migration, on SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from wayvane.errors import Conflict, Invalid, Unavailable
from wayvane.settings import Settings

REVISION = "0001"
"""The newest migration. Knowing it spares most starts the import of Alembic."""
WAIT_SECONDS = 3600


class Database:
    def __init__(self, settings: Settings) -> None:
        settings.folder()
        try:
            url = sa.make_url(settings.url().replace("postgres://", "postgresql://", 1))
            self.embedded = url.get_backend_name() == "sqlite"
            waiting = {"timeout": WAIT_SECONDS} if self.embedded else {"connect_timeout": 5}
            self.engine = sa.create_engine(
                url, connect_args=waiting, pool_pre_ping=not self.embedded, max_overflow=-1, hide_parameters=True
            )
        except ImportError as error:
            raise Invalid(f"{error}. For PostgreSQL, install Wayvane with its `postgres` extra.") from None
        except (sa.exc.ArgumentError, ValueError):
            raise Invalid("WAYVANE_DATABASE_URL is not a sqlite:/// or postgresql:// URL.") from None
        if self.embedded:
            sa.event.listen(self.engine, "connect", _take_over_transactions)
        self._migrate(settings.home)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A connection whose statements each see what is committed."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.OperationalError, self.engine.dialect.loaded_dbapi.OperationalError) as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise Unavailable(f"The database failed, and nothing was changed: {cause}") from error

    @contextmanager
    def writing(self, lock: str) -> Iterator[sa.Connection]:
        """A transaction that waits for others with the same lock; on SQLite, for all others."""
        with self.reading() as connection:
            if self.embedded:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(f"wayvane {lock}"))))
            yield connection
            connection.commit()

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self, home: Path) -> None:
        with self.reading() as connection:
            if _revision_of(connection) == REVISION:
                return
        from alembic import command
        from alembic.config import Config

        # SQLite does not wait for other connections when it changes its journal mode, hence the file lock.
        with FileLock(home / "migration.lock"):
            if self.embedded:
                with self.reading() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self.writing("schema") as connection:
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


def _take_over_transactions(connection: Any, _: Any) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA journal_size_limit = 67108864")
