"""Accounts and the record."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "access_log",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("user_name", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("case_id", sa.Text),
        sa.Column("detail", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_access_log"),
    )
    op.create_index("ix_access_log_case_id", "access_log", ["case_id"])
    op.create_index("ix_access_log_created_at_id", "access_log", ["created_at", "id"])
    op.create_index(
        "ix_access_log_user_name_created_at_id", "access_log", ["user_name", "created_at", "id"]
    )
    op.create_table(
        "cases",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("patient_id", sa.Text),
        sa.Column("issuer", sa.Text, nullable=False),
        sa.Column("patient_name", sa.Text),
        sa.Column("accession", sa.Text),
        sa.Column("study_uid", sa.Text),
        sa.Column("study_date", sa.Date),
        sa.Column("scanner", sa.Text),
        sa.Column("voided_at", sa.DateTime(timezone=True)),
        sa.Column("void_reason", sa.Text),
        sa.Column("search_text", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("scored", sa.Boolean, nullable=False),
        sa.Column("awaiting_pathology", sa.Boolean, nullable=False),
        sa.Column("disagree", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_cases"),
    )
    op.create_index("ix_cases_accession", "cases", ["accession"])
    op.create_index(
        "ix_cases_awaiting_pathology_created_at_id",
        "cases",
        ["awaiting_pathology", "created_at", "id"],
    )
    op.create_index(
        "ix_cases_created_at_id_search_text", "cases", ["created_at", "id", "search_text"]
    )
    op.create_index("ix_cases_disagree_created_at_id", "cases", ["disagree", "created_at", "id"])
    op.create_index("ix_cases_origin_created_at_id", "cases", ["origin", "created_at", "id"])
    op.create_index("ix_cases_patient_id_issuer", "cases", ["patient_id", "issuer"])
    op.create_index(
        "ix_cases_state_created_at_id_search_text",
        "cases",
        ["state", "created_at", "id", "search_text"],
    )
    op.create_index("ix_cases_study_uid", "cases", ["study_uid"])
    op.create_index(
        "ix_cases_voided",
        "cases",
        ["created_at", "id"],
        sqlite_where=sa.text("voided_at IS NOT NULL"),
        postgresql_where=sa.text("voided_at IS NOT NULL"),
    )
    op.create_table(
        "choices",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_choices"),
    )
    op.create_table(
        "deleted_files",
        sa.Column("digest", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_deleted_files"),
    )
    op.create_table(
        "login_attempts",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name_hash", sa.Text, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_login_attempts"),
    )
    op.create_index("ix_login_attempts_address", "login_attempts", ["address"])
    op.create_index("ix_login_attempts_created_at", "login_attempts", ["created_at"])
    op.create_index("ix_login_attempts_name_hash", "login_attempts", ["name_hash"])
    op.create_table(
        "users",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("name_key", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("role_changed_at", sa.DateTime(timezone=True)),
        sa.Column("password_hash", sa.Text),
        sa.Column("oidc_subject", sa.Text),
        sa.Column("disabled", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_users"),
        sa.UniqueConstraint("name_key", name="uq_users_name_key"),
        sa.UniqueConstraint("oidc_subject", name="uq_users_oidc_subject"),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("events", sa.JSON, nullable=False),
        sa.Column("secret", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_webhooks"),
    )
    op.create_table(
        "images",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("case_id", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("frame_count", sa.Integer, nullable=False),
        sa.Column("patient_id", sa.Text),
        sa.Column("issuer", sa.Text, nullable=False),
        sa.Column("instance_uid", sa.Text),
        sa.Column("side", sa.Text),
        sa.ForeignKeyConstraint(
            ["case_id"], ["cases.id"], name="fk_images_case_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_images"),
        sa.UniqueConstraint("case_id", "position", name="uq_images_case_id_position"),
    )
    op.create_index("ix_images_sha256", "images", ["sha256"])
    op.create_table(
        "lesions",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("case_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("side", sa.Text),
        sa.Column("clock", sa.Integer),
        sa.Column("distance_cm", sa.Double),
        sa.Column("tracking_uid", sa.Text),
        sa.Column("first_scored_at", sa.DateTime(timezone=True)),
        sa.Column("withdrawn_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(
            ["case_id"], ["cases.id"], name="fk_lesions_case_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_lesions"),
    )
    op.create_index("ix_lesions_case_id", "lesions", ["case_id"])
    op.create_table(
        "logins",
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_used_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_logins_user_id"),
        sa.PrimaryKeyConstraint("secret_hash", name="pk_logins"),
    )
    op.create_index("ix_logins_user_id", "logins", ["user_id"])
    op.create_table(
        "password_links",
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_password_links_user_id"),
        sa.PrimaryKeyConstraint("secret_hash", name="pk_password_links"),
    )
    op.create_table(
        "receipts",
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("case_id", sa.Text),
        sa.Column("made_id", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["case_id"], ["cases.id"], name="fk_receipts_case_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_receipts_user_id"),
        sa.PrimaryKeyConstraint("user_id", "key", name="pk_receipts"),
    )
    op.create_index("ix_receipts_case_id", "receipts", ["case_id"])
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("last_used_at", sa.DateTime(timezone=True)),
        sa.Column("revoked_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_tokens_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("secret_hash", name="uq_tokens_secret_hash"),
    )
    op.create_index("ix_tokens_user_id", "tokens", ["user_id"])
    op.create_table(
        "exposures",
        sa.Column("lesion_id", sa.Text, nullable=False),
        sa.Column("reader_id", sa.Text, nullable=False),
        sa.Column("case_id", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["lesion_id"], ["lesions.id"], name="fk_exposures_lesion_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("lesion_id", "reader_id", name="pk_exposures"),
    )
    op.create_index("ix_exposures_reader_id_case_id", "exposures", ["reader_id", "case_id"])
    op.create_table(
        "opinions",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("lesion_id", sa.Text, nullable=False),
        sa.Column("current", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("bundle", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("probability", sa.Double),
        sa.Column("score", sa.Double),
        sa.Column("call", sa.Text),
        sa.Column("category", sa.Text),
        sa.Column("uncertain", sa.Boolean),
        sa.Column("rule_out_threshold", sa.Double),
        sa.Column("suspicious_threshold", sa.Double),
        sa.Column("members", sa.JSON, nullable=False),
        sa.Column("descriptors", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(
            ["lesion_id"], ["lesions.id"], name="fk_opinions_lesion_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_opinions"),
    )
    op.create_index("ix_opinions_lesion_id", "opinions", ["lesion_id"])
    op.create_table(
        "outcomes",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("lesion_id", sa.Text, nullable=False),
        sa.Column("current", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("recorded_by", sa.Text, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("diagnosis", sa.Text, nullable=False),
        sa.Column("basis", sa.Text),
        sa.ForeignKeyConstraint(
            ["lesion_id"], ["lesions.id"], name="fk_outcomes_lesion_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_outcomes"),
    )
    op.create_index("ix_outcomes_lesion_id", "outcomes", ["lesion_id"])
    op.create_table(
        "planes",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("opinion_id", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("image_id", sa.Text, nullable=False),
        sa.Column("frame", sa.Integer, nullable=False),
        sa.Column("x", sa.Integer, nullable=False),
        sa.Column("y", sa.Integer, nullable=False),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("view", sa.Text),
        sa.Column("mm_across", sa.Double),
        sa.Column("mm_down", sa.Double),
        sa.Column("scale_from", sa.Text),
        sa.Column("probability", sa.Double),
        sa.Column("outline", sa.JSON(none_as_null=True)),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name="fk_planes_image_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["opinion_id"], ["opinions.id"], name="fk_planes_opinion_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_planes"),
    )
    op.create_index("ix_planes_image_id", "planes", ["image_id"])
    op.create_index("ix_planes_opinion_id", "planes", ["opinion_id"])
    op.create_table(
        "readings",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("lesion_id", sa.Text, nullable=False),
        sa.Column("opinion_id", sa.Text, nullable=False),
        sa.Column("reader_id", sa.Text, nullable=False),
        sa.Column("reader", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("birads", sa.Text, nullable=False),
        sa.Column("comment", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("descriptors", sa.JSON, nullable=False),
        sa.Column("signed", sa.Boolean, nullable=False),
        sa.Column("unaided", sa.Boolean, nullable=False),
        sa.ForeignKeyConstraint(
            ["lesion_id"], ["lesions.id"], name="fk_readings_lesion_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["opinion_id"], ["opinions.id"], name="fk_readings_opinion_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["reader_id"], ["users.id"], name="fk_readings_reader_id"),
        sa.PrimaryKeyConstraint("id", name="pk_readings"),
    )
    op.create_index("ix_readings_lesion_id", "readings", ["lesion_id"])
    op.create_index("ix_readings_opinion_id", "readings", ["opinion_id"])
    op.create_index("ix_readings_reader_id", "readings", ["reader_id"])
    op.create_table(
        "saliency_maps",
        sa.Column("plane_id", sa.Text, nullable=False),
        sa.Column("method", sa.Text, nullable=False),
        sa.Column("explains", sa.Text, nullable=False),
        sa.Column("region", sa.Text, nullable=False),
        sa.Column("rows", sa.Integer, nullable=False),
        sa.Column("heat", sa.LargeBinary, nullable=False),
        sa.Column("maps_kept", sa.Integer, nullable=False),
        sa.Column("maps_total", sa.Integer, nullable=False),
        sa.ForeignKeyConstraint(
            ["plane_id"], ["planes.id"], name="fk_saliency_maps_plane_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("plane_id", "method", name="pk_saliency_maps"),
    )
