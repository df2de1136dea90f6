"""Jobs, which take over each run's status, fence and time, and add its spend and its spending cap."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_MOVED = ("status", "message", "requested_status", "fence", "active_seconds")


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", Id, primary_key=True, autoincrement=False),
        sa.Column("uuid", sa.String(32), nullable=False, unique=True),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("creator", sa.Text(), nullable=False),
        sa.Column("dataset_id", Id, sa.ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("pause_cause", sa.String(16)),
        sa.Column("failing_item", sa.String(32)),
        sa.Column("requested_status", sa.String(16)),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("active_seconds", sa.Float(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.Float(), nullable=False),
        sa.Column("unpriced_calls", sa.BigInteger(), nullable=False),
        sa.Column("calls_cap", sa.BigInteger()),
        sa.Column("cost_cap", sa.Float()),
    )
    copied = ", ".join(["id", "uuid", "name", "creator", "dataset_id", "total", *_MOVED])
    # Calls for outputs were not counted, so each saved output of an app stands for one.
    calls_for_outputs = "SELECT count(*) FROM results WHERE run_id = runs.id AND runs.source <> ''"
    op.execute(
        f"INSERT INTO jobs ({copied}, kind, done, calls, cost, unpriced_calls) "
        f"SELECT {copied}, 'run', passed + failed + unsure + errored + unscored, "
        f"scoring_calls + ({calls_for_outputs}), cost + scoring_cost, unpriced_outputs + unpriced_scoring_calls "
        "FROM runs"
    )
    for name in _MOVED:
        op.drop_column("runs", name)
