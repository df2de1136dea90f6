"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", Id, autoincrement=False, nullable=False),
        sa.Column("uuid", sa.String(length=32), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("scope", sa.String(length=16), nullable=False),
        sa.Column("allow_empty_reference", sa.Boolean(), nullable=False),
        sa.Column("total_cases", sa.Integer(), nullable=False),
        sa.Column("field_keys", sa.JSON(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("open_findings", sa.Integer(), nullable=False),
        sa.Column("checked_at", sa.DateTime(), nullable=True),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("deleted_at", sa.DateTime(), nullable=True),
        sa.Column("staged", sa.Boolean(), nullable=False),
        sa.Column("source_digest", sa.String(length=64), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("uuid"),
    )
    op.create_index(
        "datasets_live_name",
        "datasets",
        ["creator", "name"],
        unique=True,
        sqlite_where=sa.text("deleted_at IS NULL AND NOT staged"),
        postgresql_where=sa.text("deleted_at IS NULL AND NOT staged"),
    )
    op.create_table("id_counter", sa.Column("next_id", sa.BigInteger(), nullable=False))
    op.create_table(
        "items",
        sa.Column("id", Id, autoincrement=False, nullable=False),
        sa.Column("uuid", sa.String(length=32), nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("uuid"),
    )
    op.create_index("items_by_name", "items", ["creator", "kind", "name"], unique=True)
    op.create_table(
        "judge_cache",
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("is_kept", sa.Boolean(), nullable=False),
        sa.Column("entry", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("creator", "key"),
    )
    op.create_table(
        "revisions",
        sa.Column("id", Id, autoincrement=False, nullable=False),
        sa.Column("case_id", Id, nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("input", sa.Text(), nullable=False),
        sa.Column("expected_output", sa.Text(), nullable=False),
        sa.Column("actual_output", sa.Text(), nullable=False),
        sa.Column("context", sa.Text(), nullable=True),
        sa.Column("retrieval_context", sa.Text(), nullable=True),
        sa.Column("tools_called", sa.Text(), nullable=True),
        sa.Column("expected_tools", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("comments", sa.Text(), nullable=False),
        sa.Column("tags", sa.Text(), nullable=True),
        sa.Column("metadata", sa.Text(), nullable=True),
        sa.Column("custom_names", sa.Text(), nullable=True),
        sa.Column("custom_values", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("revisions_of_case", "revisions", ["case_id"], unique=False)
    op.create_index("revisions_of_dataset", "revisions", ["dataset_id"], unique=False)
    op.create_table(
        "settings",
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("creator", "name"),
    )
    op.create_table(
        "cases",
        sa.Column("id", Id, autoincrement=False, nullable=False),
        sa.Column("uuid", sa.String(length=32), nullable=False),
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("case_order", sa.Integer(), nullable=False),
        sa.Column("revision_id", Id, nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id"],
            ["datasets.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("cases_in_order", "cases", ["dataset_id", "case_order"], unique=False)
    op.create_table(
        "deleted_cases",
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("uuid", sa.String(length=32), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("dataset_id", "uuid"),
    )
    op.create_table(
        "labels",
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("case_id", Id, nullable=False),
        sa.Column("digest", sa.String(length=32), nullable=False),
        sa.Column("label", sa.String(length=16), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("dataset_id", "creator", "case_id", "digest"),
    )
    op.create_table(
        "prompt_versions",
        sa.Column("item_id", Id, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_id", "number"),
    )
    op.create_table(
        "runs",
        sa.Column("id", Id, autoincrement=False, nullable=False),
        sa.Column("uuid", sa.String(length=32), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("passed", sa.Integer(), nullable=False),
        sa.Column("failed", sa.Integer(), nullable=False),
        sa.Column("errored", sa.Integer(), nullable=False),
        sa.Column("unscored", sa.Integer(), nullable=False),
        sa.Column("active_seconds", sa.Float(), nullable=False),
        sa.Column("repeats", sa.Integer(), nullable=False),
        sa.Column("cost", sa.Float(), nullable=False),
        sa.Column("scoring_cost", sa.Float(), nullable=False),
        sa.Column("scoring_calls", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("requested_status", sa.String(length=16), nullable=True),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("eval_path", sa.Text(), nullable=True),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("summary", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("themes", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["dataset_id"],
            ["datasets.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("uuid"),
    )
    op.create_table(
        "evidence",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("case_id", Id, nullable=False),
        sa.Column("repeat", sa.Integer(), nullable=False),
        sa.Column("metric", sa.Integer(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "case_id", "repeat", "metric"),
    )
    op.create_table(
        "findings",
        sa.Column("case_id", Id, nullable=False),
        sa.Column("kind", sa.String(length=32), nullable=False),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("digest", sa.String(length=16), nullable=False),
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("other_case_id", Id, nullable=True),
        sa.Column("dismissed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("case_id", "kind", "field", "digest"),
        sqlite_with_rowid=False,
    )
    op.create_index("findings_of_dataset", "findings", ["dataset_id", "dismissed", "kind"], unique=False)
    op.create_table(
        "results",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("case_id", Id, nullable=False),
        sa.Column("repeat", sa.Integer(), nullable=False),
        sa.Column("output", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("latency_ms", sa.Float(), nullable=True),
        sa.Column("reasoning", sa.Text(), nullable=True),
        sa.Column("input_tokens", sa.Integer(), nullable=True),
        sa.Column("output_tokens", sa.Integer(), nullable=True),
        sa.Column("cost", sa.Float(), nullable=True),
        sa.Column("fields", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "case_id", "repeat"),
    )
    op.create_table(
        "run_cases",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("case_id", Id, nullable=False),
        sa.Column("case_order", sa.Integer(), nullable=False),
        sa.Column("revision_id", Id, nullable=False),
        sa.Column("verdict", sa.String(length=16), nullable=True),
        sa.Column("is_unstable", sa.Boolean(), nullable=True),
        sa.Column("arrived", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "case_id"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "run_cases_arrived",
        "run_cases",
        ["run_id", "arrived"],
        unique=False,
        sqlite_where=sa.text("arrived IS NOT NULL"),
        postgresql_where=sa.text("arrived IS NOT NULL"),
    )
    op.create_index("run_cases_in_order", "run_cases", ["run_id", "case_order"], unique=False)
    op.create_table(
        "scores",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("case_id", Id, nullable=False),
        sa.Column("repeat", sa.Integer(), nullable=False),
        sa.Column("metric", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(length=16), nullable=False),
        sa.Column("value", sa.Float(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("tally", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "case_id", "repeat", "metric"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tickets",
        sa.Column("token", sa.String(length=32), nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("case_id", Id, nullable=False),
        sa.Column("repeat", sa.Integer(), nullable=False),
        sa.Column("sent_at", sa.Float(), nullable=True),
        sa.Column("expires_at", sa.Float(), nullable=True),
        sa.Column("is_answered", sa.Boolean(), nullable=False),
        sa.Column("refusal", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("token"),
    )
    op.create_index("tickets_of_case", "tickets", ["run_id", "case_id", "repeat"], unique=True)
    op.create_index(
        "tickets_open",
        "tickets",
        ["run_id", "expires_at"],
        unique=False,
        sqlite_where=sa.text("NOT is_answered"),
        postgresql_where=sa.text("NOT is_answered"),
    )
    op.execute("INSERT INTO id_counter (next_id) VALUES (1)")
