import statistics
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.analysis.comparison import Change, MetricScores, Side, Standing, compare
from evaldesk.analysis.distributions import bin_range, summarize
from evaldesk.analysis.pairing import Identity, pair_by_id, pair_by_question
from evaldesk.analysis.pass_gap import Conclusion
from evaldesk.analysis.statistics import mcnemar_p, paired_interval, wilson_interval
from evaldesk.domain.spec.eval_spec import MetricSpec

STANDINGS = {
    "P": Standing("passed", 1, 1),
    "F": Standing("failed", 0, 0),
    "H": Standing("failed", 0.5, 0.5),
    "?": Standing("unsure", 0, 1),
    "E": Standing("errored", 0, 1),
    "U": Standing("unscored", 0, 1),
    "-": Standing(None, 0, 1),
}


def compared(moves, metrics_a=(), metrics_b=(), unsure_outputs=({}, {})):
    """Each move is a case's standing in A and in B. H is a case that passed in half of its repeats."""
    ids = range(1, len(moves) + 1)
    a, b = ({n: STANDINGS[move[side]] for n, move in zip(ids, moves, strict=True)} for side in (0, 1))
    return compare(
        pair_by_id(ids, ids, set()), Side(a, metrics_a, unsure_outputs[0]), Side(b, metrics_b, unsure_outputs[1])
    )


def test_textbook_values():
    assert wilson_interval(45, 50) == pytest.approx((0.7864, 0.9565), abs=1e-4)
    assert wilson_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert [mcnemar_p(7, 2), mcnemar_p(6, 0), mcnemar_p(0, 0)] == pytest.approx([0.1797, 0.03125, 1], abs=1e-4)
    assert paired_interval(7, 2, 50) == pytest.approx((-0.0261, 0.2184), abs=1e-4)


@pytest.mark.parametrize(
    ("moves", "conclusion"),
    [
        (["FP"] * 6 + ["PP"] * 44, Conclusion.BETTER),
        (["FP"] * 7 + ["PF"] * 2 + ["PP"] * 41, Conclusion.INCONCLUSIVE),
        (["PP"] * 50, Conclusion.INCONCLUSIVE),
        (["PP"] * 200, Conclusion.EQUIVALENT),
        (["FP"] * 6 + ["PP"] * 44 + ["PE"] * 10, Conclusion.INCONCLUSIVE),
        (["PP"] * 200 + ["P-"] * 200, Conclusion.INCONCLUSIVE),
        (["FP"] * 30 + ["PP"] * 60 + ["??"] * 5 + ["P?"] * 5, Conclusion.BETTER),
        (["FP"] * 10 + ["PP"] * 60 + ["??"] * 15, Conclusion.INCONCLUSIVE),
        (["FP"] * 10 + ["PP"] * 60 + ["P?"] * 8, Conclusion.INCONCLUSIVE),
        (["PP"] * 200 + ["?P"] * 30, Conclusion.INCONCLUSIVE),
        (["FH"] * 40, Conclusion.BETTER),
        (["FH"] * 3, Conclusion.INCONCLUSIVE),
        ([], Conclusion.INCONCLUSIVE),
    ],
)
def test_conclusions(moves, conclusion):
    assert compared(moves).conclusion is conclusion


def test_a_score_must_move_by_more_than_the_tolerance():
    before = [{1: 0.75, 2: 0.75, 3: 0.75}, {3: 0.5}]
    after = [{1: 0.70, 2: 0.69, 3: 0.60}, {3: 0.9}]
    result = compared(["PP"] * 3, list(map(MetricScores, before)), list(map(MetricScores, after)))
    assert [result.pair(row)[:2] for row in range(3)] == [
        (Change.REGRESSED, 2),
        (Change.MIXED, 3),
        (Change.UNCHANGED, 1),
    ]


@given(st.lists(st.tuples(st.text("PFEU?-", min_size=2, max_size=2), st.integers(1, 15))))
def test_swapping_the_runs_only_flips_the_signs(groups):
    moves = [move for move, count in groups for _ in range(count)]
    forth, back = compared(moves), compared([move[::-1] for move in moves])
    mirror = {Conclusion.BETTER: Conclusion.WORSE, Conclusion.WORSE: Conclusion.BETTER}
    assert (forth.pass_to_fail, forth.measured.gap) == (back.fail_to_pass, -back.measured.gap)
    assert forth.measured.p_value == back.measured.p_value
    assert back.conclusion is mirror.get(forth.conclusion, forth.conclusion)
    assert forth.lost_passes == sum(move[0] == "P" != move[1] for move in moves)


def test_across_datasets_duplicates_pair_with_their_twins():
    a = {1: Identity("q", ("x",)), 2: Identity("q", ("y",)), 3: Identity("r", ("x",)), 4: Identity("s", ())}
    b = {5: Identity("q", ("y",)), 6: Identity("r", ("z",)), 7: Identity("q", ("x",)), 8: Identity("q", ("x",))}
    assert pair_by_question(a, b) == ([(1, 7), (2, 5)], [(3, 6)], [4], [8])


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.3, 0.6, 0.7, 1.0]), min_size=1))
def test_a_summary_agrees_with_the_scores(values):
    summary = summarize(MetricSpec(name="m", kind="k", threshold=0.7), Counter(values), {})
    assert (summary.mean, summary.median) == pytest.approx((statistics.fmean(values), statistics.median(values)))
    assert list(summary.percentiles.values()) == pytest.approx(np.percentile(values, [10, 25, 75, 90]))
    assert summary.passed == sum(value >= 0.7 for value in values)
    for index, counts in enumerate(zip(summary.passing_bins, summary.failing_bins, strict=True)):
        low, high = bin_range(index)
        assert sum(counts) == sum(low <= value < high for value in values)


def test_a_run_that_errs_where_the_other_passed_never_wins():
    moves = ["FP"] * 60 + ["PP"] * 40 + ["PE"]
    better, mirrored = compared(moves), compared([move[::-1] for move in moves])
    assert (better.conclusion, better.may_be_worse) == (Conclusion.INCONCLUSIVE, True)
    assert (mirrored.conclusion, mirrored.may_be_worse) == (Conclusion.INCONCLUSIVE, True)


def test_a_metric_that_stops_applying_makes_no_winner():
    result = compared(
        ["FP"] * 60, [MetricScores(dict.fromkeys(range(1, 61), 0.0))], [MetricScores({}, True, range(1, 61))]
    )
    assert (result.conclusion, result.scored_unevenly) == (Conclusion.INCONCLUSIVE, [0])


def test_an_output_that_is_unsure_in_both_runs_cannot_overturn_a_winner():
    moves, same = ["??"] * 15 + ["FP"] * 10 + ["PP"] * 60, {n: n for n in range(1, 16)}
    assert compared(moves, unsure_outputs=(same, same)).conclusion is Conclusion.BETTER


def test_an_unsure_case_passes_no_gate():
    result = compared(["P?"] * 10 + ["PP"] * 10)
    assert (result.lost_passes, result.may_be_worse, result.count(Change.UNSURE)) == (10, True, 10)


def test_a_metric_that_only_informs_regresses_no_case():
    result = compared(["PP"], [MetricScores({1: 0.9}, decides=False)], [MetricScores({1: 0.2}, decides=False)])
    assert result.count(Change.UNCHANGED) == 1


def test_a_metric_is_compared_on_every_pair_that_it_scored():
    before, after = MetricScores({1: 0.2, 2: 1.0}), MetricScores({1: 0.8, 2: 1.0})
    (gap,) = compared(["EE", "PP"], [before], [after]).score_gaps
    assert (gap.pairs, gap.mean_a, gap.mean_b) == (2, 0.6, 0.9)
