"""Labels become grades, which lie over the verdicts of runs. Blind picks, and the causes of failed scores."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_REPEAT_COUNTS = ("passed_repeats", "failed_repeats", "unsure_repeats")
_SHIFTS = ("passed", "failed", "unsure", "errored", "unscored", "passed_repeats", "unsure_repeats")


def upgrade() -> None:
    op.add_column("scores", sa.Column("cause", sa.String(16)))
    op.add_column("labels", sa.Column("is_applied", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("labels", sa.Column("blind_label", sa.String(16)))
    op.add_column("labels", sa.Column("given_at", sa.Float(), nullable=False, server_default="0"))
    op.add_column("labels", sa.Column("tuned_at", sa.Float()))
    op.add_column("labels", sa.Column("has_tested", sa.Boolean(), nullable=False, server_default=sa.false()))
    # Each label so far was given in a blind review.
    op.execute("UPDATE labels SET blind_label = label")
    op.create_table(
        "graded_cases",
        _run_key("run_id"),
        sa.Column("case_id", Id, primary_key=True),
        sa.Column("digest", sa.String(32), nullable=False),
        sa.Column("label", sa.String(16), nullable=False),
        sa.Column("verdict", sa.String(16), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in _REPEAT_COUNTS),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "grade_totals",
        _run_key("run_id"),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("graded", "overruled", "disputed")),
        sa.Column("changed_at", sa.Float(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in _SHIFTS),
    )
    op.create_table(
        "blind_picks",
        _run_key("a_id"),
        _run_key("b_id"),
        sa.Column("creator", sa.Text(), primary_key=True),
        sa.Column("case_in_b", Id, primary_key=True),
        sa.Column("preference", sa.String(16), nullable=False),
    )


def _run_key(name: str) -> sa.Column[int]:
    return sa.Column(name, Id, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True, autoincrement=False)
