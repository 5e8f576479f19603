"""The Alembic migrations of the Wayvane database."""
