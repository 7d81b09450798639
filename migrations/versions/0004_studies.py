"""Reader studies, and requests for single sign-on."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "studies",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("gap_days", sa.Integer, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("archive_sha256", sa.Text),
        sa.Column("closed_at", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "study_readers",
        sa.Column("study_id", sa.Text, _part_of("studies"), primary_key=True),
        sa.Column("user_id", sa.Text, sa.ForeignKey("users.id"), primary_key=True),
        sa.Column("experience", sa.Text),
    )
    op.create_table(
        "study_lesions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("study_id", sa.Text, _part_of("studies"), nullable=False),
        sa.Column("opinion_id", sa.Text, _part_of("opinions"), nullable=False, index=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("patient", sa.Text, nullable=False),
        sa.Column("malignant", sa.Boolean, nullable=False),
        sa.Column("original_birads", sa.Text),
        sa.Column("in_training", sa.Boolean, nullable=False),
        sa.UniqueConstraint("study_id", "name", name="uq_study_lesions_study_id_name"),
    )
    op.create_table(
        "study_readings",
        sa.Column("lesion_id", sa.Text, _part_of("study_lesions"), primary_key=True),
        sa.Column("reader_id", sa.Text, sa.ForeignKey("users.id"), primary_key=True),
        sa.Column("unaided", sa.Text, nullable=False),
        sa.Column("unaided_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("aided", sa.Text),
        sa.Column("aided_at", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "sso_applicants",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("email", sa.Text, nullable=False),
        sa.Column("last_tried_at", sa.DateTime(timezone=True), nullable=False),
        sa.UniqueConstraint("subject", name="uq_sso_applicants_subject"),
    )


def _part_of(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
