"""Rooms and takes, the place of an upload and of a job, and learning curves."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    """Add the tables and columns."""
    op.create_table("rooms", *_named(), sa.UniqueConstraint("key"))
    op.create_table(
        "takes",
        *_named(),
        sa.Column("room_number", sa.Integer, sa.ForeignKey("rooms.number"), nullable=False),
        sa.Column("adjustment", sa.JSON, nullable=False),
        sa.UniqueConstraint("room_number", "key"),
    )
    for table, column in (("uploads", "room"), ("uploads", "take"), ("jobs", "room"), ("jobs", "export_of")):
        op.add_column(table, sa.Column(column, sa.String(32)))
        op.create_index(f"ix_{table}_{column}", table, [column])
    op.add_column("uploads", sa.Column("phone", sa.Text))
    op.add_column("tasks", sa.Column("curves", sa.JSON, nullable=False, server_default="[]"))


def _named() -> list[sa.Column]:
    return [
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("created", sa.DateTime, nullable=False),
    ]
