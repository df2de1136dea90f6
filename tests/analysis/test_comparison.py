from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.analysis.comparison import NO_CASE, CaseOutcome, MetricScores, Side, compare
from evaldesk.analysis.pairing import pair_by_id
from evaldesk.domain.comparisons import Change, Conclusion

OUTCOMES = {
    "P": CaseOutcome("passed", 1, 1),
    "F": CaseOutcome("failed", 0, 0),
    "H": CaseOutcome("failed", 0.5, 0.5),
    "?": CaseOutcome("unsure", 0, 1),
    "E": CaseOutcome("errored", 0, 1),
    "U": CaseOutcome("unscored", 0, 1),
    "-": CaseOutcome(None, 0, 1),
}


def compared(moves, metrics_a=(), metrics_b=(), unsure_outputs=({}, {})):
    """Each move is a case's outcome in A and in B. H is a case that passed in half of its repeats."""
    ids = range(1, len(moves) + 1)
    a, b = ({n: OUTCOMES[move[side]] for n, move in zip(ids, moves, strict=True)} for side in (0, 1))
    return compare(
        pair_by_id(ids, ids, set()), Side(a, metrics_a, unsure_outputs[0]), Side(b, metrics_b, unsure_outputs[1])
    )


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
        (["PF"] * 6 + ["PP"] * 44, Conclusion.WORSE),
        ([], Conclusion.INCONCLUSIVE),
    ],
)
def test_a_conclusion_stands_only_if_the_undecided_cases_cannot_overturn_it(moves, conclusion):
    assert compared(moves).conclusion is conclusion


@pytest.mark.parametrize(
    ("move", "change"),
    [
        ("PF", Change.REGRESSED),
        ("FP", Change.IMPROVED),
        ("FH", Change.IMPROVED),
        ("P?", Change.UNSURE),
        ("?E", Change.ERRORED),
        ("PU", Change.UNSCORED),
        ("-P", Change.UNSCORED),
        ("FF", Change.UNCHANGED),
    ],
)
def test_a_pairs_verdicts_decide_its_change(move, change):
    assert compared([move]).pair(0).change is change


def test_cases_that_are_not_matched_are_listed_and_not_measured():
    pairing = pair_by_id([1, 2, 3], [1, 2, 4], edited={2})
    side_a = Side(dict.fromkeys([1, 2, 3], OUTCOMES["P"]), [])
    side_b = Side(dict.fromkeys([1, 2, 4], OUTCOMES["F"]), [])
    result = compare(pairing, side_a, side_b)
    assert [result.pair(row) for row in range(result.row_count)] == [
        (Change.REGRESSED, 1, 1),
        (Change.EDITED, 2, 2),
        (Change.ONLY_A, 3, NO_CASE),
        (Change.ONLY_B, NO_CASE, 4),
    ]
    assert (result.matched, result.pass_to_fail) == (1, 1)


def test_a_flipped_verdict_is_listed_before_a_larger_fall_in_score_alone():
    result = compared(["PP", "PH"], [MetricScores({1: 1.0})], [MetricScores({1: 0.1})])
    assert [result.pair(row).in_b for row in result.rows(Change.REGRESSED)] == [2, 1]


def test_only_decided_pairs_count_for_slices():
    assert compared(["PF", "FP", "P?", "EP"]).decided_passes() == {1: (True, False), 2: (False, True)}


def test_runs_that_were_not_scored_alike_have_no_winner():
    ids = range(1, 31)
    sides = [Side(dict.fromkeys(ids, OUTCOMES[letter]), []) for letter in "FP"]
    result = compare(pair_by_id(ids, ids, set()), *sides, are_scored_alike=False)
    assert (result.measured.conclusion, result.conclusion) == (Conclusion.BETTER, Conclusion.INCONCLUSIVE)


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


def test_a_run_that_errs_where_the_other_passed_never_wins():
    moves = ["FP"] * 60 + ["PP"] * 40 + ["PE"]
    better, mirrored = compared(moves), compared([move[::-1] for move in moves])
    assert (better.conclusion, better.may_be_worse) == (Conclusion.INCONCLUSIVE, True)
    assert (mirrored.conclusion, mirrored.may_be_worse) == (Conclusion.INCONCLUSIVE, True)


def test_a_metric_that_stops_applying_makes_no_winner():
    result = compared(
        ["FP"] * 60, [MetricScores(dict.fromkeys(range(1, 61), 0.0))], [MetricScores({}, True, range(1, 61))]
    )
    assert (result.conclusion, result.uneven_metrics) == (Conclusion.INCONCLUSIVE, [0])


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


@pytest.mark.parametrize("cases", [20, 100, 500])
def test_two_equal_systems_are_rarely_called_different(cases):
    chance = np.random.default_rng(cases)
    alarms = Counter()
    ids = range(1, cases + 1)
    trials = 600 if cases > 100 else 400
    for _ in range(trials):
        difficulty, sides = chance.random(cases), []
        for _ in "AB":
            graded = np.clip(difficulty + chance.normal(0, 0.2, cases), 0, 1)
            verdicts = [CaseOutcome("passed", 1, 1) if value > 0.4 else CaseOutcome("failed", 0, 0) for value in graded]
            scores = [MetricScores(dict(zip(ids, values, strict=True))) for values in (graded, graded > 0.4, graded**4)]
            sides.append(Side(dict(zip(ids, verdicts, strict=True)), scores))
        result = compare(pair_by_id(ids, ids, set()), *sides)
        alarms["conclusion"] += result.conclusion in (Conclusion.BETTER, Conclusion.WORSE)
        alarms["metric"] += any(gap.is_real for gap in result.score_gaps)
    print(f"{cases} cases: {alarms} of {trials}")
    assert max(alarms.values()) <= trials * 0.05
