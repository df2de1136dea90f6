"""Costs that are unknown, the dataset behind each cached verdict, and what a purge has erased."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    for name in ("unpriced_outputs", "unpriced_scoring_calls"):
        op.add_column("runs", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    unpriced = "SELECT count(*) FROM results WHERE run_id = runs.id AND results.cost IS NULL AND error IS NULL"
    op.execute(f"UPDATE runs SET unpriced_outputs = ({unpriced}) WHERE source <> ''")
    op.execute("UPDATE runs SET unpriced_scoring_calls = scoring_calls WHERE scoring_cost = 0")
    op.add_column("judge_cache", sa.Column("dataset_id", Id))
    op.create_table(
        "purged_cases",
        sa.Column("dataset_id", Id, sa.ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("uuid", sa.String(32), primary_key=True),
        sa.Column("before", sa.Float(), nullable=False),
    )
