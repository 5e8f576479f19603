"""Alembic's entry point. The caller opens the connection and owns the transaction."""

from alembic import context

given = context.config.attributes
context.configure(connection=given["connection"], target_metadata=given.get("metadata"))
context.run_migrations()
