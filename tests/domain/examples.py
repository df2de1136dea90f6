"""Runs and comparisons as plain data, for the tests of rules and sentences that need no workspace."""

from dataclasses import replace
from datetime import UTC, datetime

from evaldesk.domain.comparisons import Change, ComparisonSummary, ComparisonTotals, Conclusion, PassGap
from evaldesk.domain.intervals import Interval
from evaldesk.domain.jobs import Job, JobKind, JobStatus, Spend, SpendingCap
from evaldesk.domain.runs import Run
from evaldesk.domain.titled_names import TitledName

F1 = TitledName("token_f1", "Token F1")


def run_with(name="run", status=JobStatus.COMPLETED, total=100, passed=0, unsure=0, **fields):
    job = Job(
        id=1,
        uuid="0",
        kind=JobKind.RUN,
        name=name,
        creator="analyst",
        dataset_id=1,
        status=status,
        message="",
        pause_cause=None,
        failing_item=None,
        total=total,
        done=total,
        active_seconds=0,
        spend=Spend(),
        cap=SpendingCap(),
        parent_id=None,
        lock_name="0",
    )
    zeros = (
        "failed",
        "errored",
        "unscored",
        "with_errors",
        "cost",
        "scoring_cost",
        "scoring_calls",
        "unpriced_outputs",
        "unpriced_scoring_calls",
        "awaited",
        "refused",
        "arrived",
    )
    run = Run(
        job=job,
        id=1,
        uuid="0",
        name=name,
        creator="analyst",
        dataset_id=1,
        dataset_name="Set",
        source="",
        total=total,
        passed=passed,
        passed_repeats=passed,
        unsure=unsure,
        unsure_repeats=unsure,
        scoring_key="",
        scored_by=["exact_match"],
        repeats=1,
        created_at=datetime(2026, 1, 1, tzinfo=UTC),
        has_themes=False,
        **dict.fromkeys(zeros, 0),
    )
    return replace(run, **fields)


def gap_of(gap, conclusion=Conclusion.INCONCLUSIVE):
    return PassGap(gap, Interval(gap - 0.1, gap + 0.1), p_value=0.25, conclusion=conclusion, cases_needed=613)


def comparison_with(conclusion="inconclusive", changes=None, **fields):
    """Two finished runs, A and B, of 100 decided cases. `fields` are those of the summary or of its totals."""
    totals = ComparisonTotals(
        change_counts=dict.fromkeys(Change, 0) | (changes or {}),
        matched=100,
        decided=100,
        pass_rate_a=0.5,
        pass_rate_b=0.52,
        pass_to_fail=0,
        fail_to_pass=0,
        lost_passes=0,
        measured=gap_of(0.02, Conclusion(conclusion)),
        possible_gaps=Interval(0.02, 0.02),
        conclusion=Conclusion(conclusion),
        may_be_worse=conclusion == "worse",
    )
    of_totals = {key: value for key, value in fields.items() if hasattr(totals, key)}
    of_summary = {key: value for key, value in fields.items() if key not in of_totals}
    summary = ComparisonSummary(
        a=run_with("A"),
        b=run_with("B"),
        result=replace(totals, **of_totals),
        scored_differently=[],
        outdated_runs=[],
        scored_unevenly=[],
        fallen_scores=[],
        measures_only_wording=False,
        disagreements=[],
    )
    return replace(summary, **of_summary)
