"""PACS connections, boxes that came over them, and results that go out."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _identity() -> list[sa.Column[Any]]:
    return [
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    ]


def _owner(name: str, table: str, **options: Any) -> sa.Column[Any]:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Text, key, **{"nullable": False, "index": True, **options})


def upgrade() -> None:
    op.create_table(
        "pacs_connections",
        *_identity(),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("protocol", sa.Text, nullable=False),
        sa.Column("ae_title", sa.Text),
        sa.Column("host", sa.Text),
        sa.Column("port", sa.Integer),
        sa.Column("url", sa.Text),
        sa.Column("username", sa.Text),
        sa.Column("secret", sa.Text),
        sa.Column("tls", sa.Boolean, nullable=False),
        sa.Column("ca_certificate", sa.Text),
        sa.Column("may_send", sa.Boolean, nullable=False),
        sa.Column("may_query", sa.Boolean, nullable=False),
        sa.Column("results", sa.Text, nullable=False),
        sa.UniqueConstraint("name", name="uq_pacs_connections_name"),
    )
    op.create_table(
        "pacs_markings",
        sa.Column("instance_uid", sa.Text, primary_key=True),
        sa.Column("study_uid", sa.Text, nullable=False, index=True),
        _owner("case_id", "cases", nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("drawn_at", sa.Text, nullable=False),
        sa.Column("shapes", sa.JSON, nullable=False),
    )
    op.create_table(
        "pacs_pulls",
        *_identity(),
        _owner("connection_id", "pacs_connections"),
        sa.Column("study_uid", sa.Text, nullable=False),
        _owner("case_id", "cases", nullable=True),
    )
    op.create_table(
        "pacs_results",
        *_identity(),
        _owner("lesion_id", "lesions", index=False),
        sa.Column("number", sa.Integer, nullable=False),
        _owner("opinion_id", "opinions"),
        _owner("reading_id", "readings", nullable=True),
        sa.Column("position", sa.Text, nullable=False),
        sa.UniqueConstraint("lesion_id", "number", name="uq_pacs_results_lesion_id_number"),
    )
    op.create_table(
        "pacs_objects",
        _owner("result_id", "pacs_results", index=False, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("compressed", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "pacs_deliveries",
        *_identity(),
        _owner("result_id", "pacs_results"),
        _owner("connection_id", "pacs_connections"),
    )
