"""Alembic's migrations of the job store. Every service applies them when it starts."""
