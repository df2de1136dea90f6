import pytest

from evaldesk.domain.comparisons import CasePair, Change, Conclusion, ConclusionCause, GateFailure
from evaldesk.domain.intervals import Interval
from evaldesk.domain.jobs import JobStatus
from tests.domain.examples import F1, comparison_with, gap_of, run_with

PAUSED = run_with("B", JobStatus.PAUSED)
WOULD_WIN = gap_of(0.2, Conclusion.BETTER)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"conclusion": "better"}, ConclusionCause.PASS_RATES),
        ({"conclusion": "better", "fallen_scores": [F1]}, ConclusionCause.PASS_RATES),
        ({"conclusion": "worse", "measures_only_wording": True}, ConclusionCause.ONLY_WORDING),
        (
            {"conclusion": "equivalent", "fallen_scores": [F1], "measures_only_wording": True},
            ConclusionCause.SCORES_FELL,
        ),
        ({"matched": 0, "scored_differently": [F1]}, ConclusionCause.NO_COMMON_CASES),
        ({"matched": 0, "changes": {Change.EDITED: 1}}, ConclusionCause.ALL_CASES_EDITED),
        ({"scored_differently": [F1], "outdated_runs": [run_with()]}, ConclusionCause.OUTDATED_METRICS),
        ({"scored_differently": [F1], "scored_unevenly": [F1]}, ConclusionCause.SCORED_DIFFERENTLY),
        ({"scored_unevenly": [F1]}, ConclusionCause.SCORED_UNEVENLY),
        ({"changes": {Change.UNSURE: 1}, "measured": WOULD_WIN}, ConclusionCause.UNSURE_CASES),
        ({"changes": {Change.UNSURE: 1}, "possible_gaps": Interval(0, 0.11)}, ConclusionCause.UNSURE_CASES),
        ({"changes": {Change.UNSURE: 1}, "possible_gaps": Interval(0, 0.1)}, ConclusionCause.TOO_FEW_FOR_GAP),
        ({"changes": {Change.UNSURE: 1, Change.ERRORED: 1}, "measured": WOULD_WIN}, ConclusionCause.MISSING_VERDICTS),
        ({"decided": 0}, ConclusionCause.MISSING_VERDICTS),
        ({"measured": gap_of(0)}, ConclusionCause.TOO_FEW_FOR_EQUIVALENCE),
        ({"measures_only_wording": True}, ConclusionCause.TOO_FEW_FOR_GAP),
    ],
)
def test_a_conclusion_has_the_cause_that_matters_most(fields, cause):
    assert comparison_with(**fields).cause is cause


@pytest.mark.parametrize(
    ("fields", "on_regression", "on_worse"),
    [
        ({}, None, None),
        ({"decided": 0}, GateFailure.NOT_COMPARABLE, GateFailure.NOT_COMPARABLE),
        ({"scored_differently": [F1], "lost_passes": 1}, GateFailure.NOT_COMPARABLE, GateFailure.NOT_COMPARABLE),
        ({"scored_unevenly": [F1]}, GateFailure.NOT_COMPARABLE, GateFailure.NOT_COMPARABLE),
        ({"conclusion": "better", "lost_passes": 1}, GateFailure.LOST_PASSES, None),
        ({"conclusion": "worse", "lost_passes": 9}, GateFailure.LOST_PASSES, GateFailure.WORSE),
        ({"may_be_worse": True}, None, GateFailure.MAY_BE_WORSE),
        ({"a": PAUSED}, GateFailure.UNFINISHED, GateFailure.UNFINISHED),
        ({"b": PAUSED, "lost_passes": 1}, GateFailure.LOST_PASSES, GateFailure.UNFINISHED),
    ],
)
def test_each_gate_fails_for_its_own_reasons(fields, on_regression, on_worse):
    comparison = comparison_with(**fields)
    assert comparison.gate_failure(on_regression=True, on_worse=False) is on_regression
    assert comparison.gate_failure(on_regression=False, on_worse=True) is on_worse


def test_with_no_gate_nothing_fails():
    comparison = comparison_with("worse", decided=0, lost_passes=9, b=PAUSED)
    assert comparison.gate_failure(on_regression=False, on_worse=False) is None


def test_with_both_gates_lost_passes_are_named_first():
    comparison = comparison_with("worse", lost_passes=9)
    assert comparison.gate_failure(on_regression=True, on_worse=True) is GateFailure.LOST_PASSES


def test_a_case_that_changed_without_a_flip_moved_in_score_only():
    comparison = comparison_with(changes={Change.REGRESSED: 5, Change.IMPROVED: 4}, pass_to_fail=2, fail_to_pass=1)
    assert comparison.result.moved_in_score_only == 6


@pytest.mark.parametrize(("sides", "either"), [(("in A", "in B"), "in B"), (("in A", None), "in A")])
def test_a_pair_is_shown_as_b_saw_it_if_b_has_it(sides, either):
    pair = CasePair(Change.EDITED, *sides)
    assert (pair.sides, pair.either) == (sides, either)
