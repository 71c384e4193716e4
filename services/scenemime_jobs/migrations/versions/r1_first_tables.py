"""Uploads, jobs and tasks."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    """Make the tables."""
    op.create_table(
        "uploads",
        *_identity(),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger),
        sa.Column("tus_metadata", sa.Text, nullable=False),
    )
    op.create_table(
        "jobs",
        *_identity(),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.Column("keys", sa.JSON, nullable=False),
        sa.Column("scan", sa.String(32), index=True),
        sa.Column("deleted", sa.Boolean, nullable=False, index=True),
        sa.Column("finished", sa.DateTime),
    )
    op.create_table(
        "tasks",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("job_number", sa.Integer, sa.ForeignKey("jobs.number"), nullable=False, index=True),
        sa.Column("take", sa.Text),
        sa.Column("lease", sa.String(32), index=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("name", "message")),
        *(sa.Column(name, sa.String(16), nullable=False) for name in ("queue", "state")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("tries", "beats")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("weight", "progress")),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("needs", "metrics", "warnings")),
        sa.Index("ix_tasks_state_queue", "state", "queue", "number"),
    )


def _identity() -> list[sa.Column]:
    return [
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("idempotency_key", sa.Text, unique=True),
        sa.Column("state", sa.String(16), nullable=False, index=True),
        sa.Column("error", sa.Text),
        sa.Column("created", sa.DateTime, nullable=False),
    ]
