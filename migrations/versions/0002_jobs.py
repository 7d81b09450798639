"""Background jobs, and batches of lesions to score."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("payload", sa.JSON, nullable=False),
        sa.Column("bulk", sa.Boolean, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("faults", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_subject", "jobs", ["subject", "kind"])
    op.create_index("ix_jobs_due", "jobs", ["bulk", "due_at"])
    op.create_index("ix_jobs_state", "jobs", ["state", "kind"])

    op.create_table(
        "batches",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by_id", sa.Text, sa.ForeignKey("users.id"), nullable=False),
    )
    op.create_table(
        "batch_lesions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column(
            "batch_id", sa.Text, sa.ForeignKey("batches.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("patient_id", sa.Text),
        sa.Column("lesion_id", sa.Text, sa.ForeignKey("lesions.id", ondelete="CASCADE")),
        sa.Column("error", sa.Text),
    )
    op.create_index("ix_batch_lesions_batch_id_position", "batch_lesions", ["batch_id", "position"])
    op.create_index("ix_batch_lesions_lesion_id", "batch_lesions", ["lesion_id"])
    op.create_table(
        "batch_planes",
        sa.Column(
            "batch_lesion_id",
            sa.Text,
            sa.ForeignKey("batch_lesions.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("file_name", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("box", sa.Text, nullable=False),
        sa.Column("frame", sa.Integer, nullable=False),
        sa.Column("view", sa.Text),
        sa.Column("mm_per_pixel", sa.Double),
    )
    op.create_index("ix_batch_planes_sha256", "batch_planes", ["sha256"])
