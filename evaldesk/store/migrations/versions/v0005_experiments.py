"""Experiments, whose variants are child jobs, and pairwise judging."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("jobs", sa.Column("parent_id", Id))
    op.create_table(
        "variants",
        sa.Column("experiment_id", Id, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("run_id", Id, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("may_drop", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "pairwise",
        sa.Column("id", Id, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("a_id", Id, sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("b_id", Id, sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("setup", sa.JSON(), nullable=False),
        sa.Column("eval_path", sa.Text()),
    )
    op.create_table(
        "judged_pairs",
        sa.Column("pairwise_id", Id, sa.ForeignKey("pairwise.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("case_in_b", Id, primary_key=True),
        sa.Column("case_in_a", Id, nullable=False),
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("preference", sa.String(16), nullable=False),
        sa.Column("longer_won", sa.Boolean()),
        sa.Column("pick_a_first", sa.String(16)),
        sa.Column("reason_a_first", sa.Text(), nullable=False),
        sa.Column("pick_b_first", sa.String(16)),
        sa.Column("reason_b_first", sa.Text(), nullable=False),
    )
