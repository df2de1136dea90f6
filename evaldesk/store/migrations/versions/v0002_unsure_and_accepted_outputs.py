"""Unsure verdicts, pass rates that count each repeat, graders, and other right answers."""

import json
from hashlib import blake2b

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("revisions", sa.Column("accepted_outputs", sa.Text()))
    op.add_column("revisions", sa.Column("reference_form", sa.Text(), nullable=False, server_default=""))
    op.add_column("scores", sa.Column("grader", sa.String(16)))
    for name in ("passed_repeats", "failed_repeats", "unsure_repeats"):
        op.add_column("run_cases", sa.Column(name, sa.Integer()))
    op.add_column("run_cases", sa.Column("has_error", sa.Boolean()))
    for name in ("unsure", "passed_repeats", "unsure_repeats", "with_errors"):
        op.add_column("runs", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    op.add_column("runs", sa.Column("scoring_key", sa.String(32), nullable=False, server_default=""))
    op.add_column("runs", sa.Column("scored_by", sa.JSON(), nullable=False, server_default="[]"))
    _count_repeats()
    _describe_scoring()


def _count_repeats() -> None:
    """A stored run keeps its verdicts and its pass rate, so each repeat counts as its case did."""
    repeats = "(SELECT repeats FROM runs WHERE runs.id = run_cases.run_id)"
    op.execute(
        f"UPDATE run_cases SET passed_repeats = CASE WHEN verdict = 'passed' THEN {repeats} ELSE 0 END, "
        f"failed_repeats = CASE WHEN verdict = 'failed' THEN {repeats} ELSE 0 END, "
        "unsure_repeats = 0, has_error = (verdict = 'errored') WHERE verdict IS NOT NULL"
    )
    op.execute("UPDATE runs SET passed_repeats = passed * repeats, with_errors = errored")


def _describe_scoring() -> None:
    """These runs are alike only among themselves, so their keys need not be made as later runs' are."""
    runs = sa.table(
        "runs", sa.column("id"), sa.column("spec", sa.JSON), sa.column("scoring_key"), sa.column("scored_by", sa.JSON)
    )
    connection = op.get_bind()
    for run_id, spec in connection.execute(sa.select(runs.c.id, runs.c.spec)).all():
        models = [[spec.get(use, {}).get(key) for key in ("base_url", "model")] for use in ("judge", "embeddings")]
        scoring = json.dumps([spec["metrics"], models], sort_keys=True)
        connection.execute(
            sa.update(runs)
            .where(runs.c.id == run_id)
            .values(
                scoring_key=blake2b(scoring.encode(), digest_size=16).hexdigest(),
                scored_by=[metric["name"] for metric in spec["metrics"]],
            )
        )
