from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evaldesk.analysis.calibration import Agreement, corrected_pass_rate
from evaldesk.analysis.comparison import MetricScores, Side, Standing, compare
from evaldesk.analysis.pairing import pair_by_id
from evaldesk.analysis.pass_gap import Conclusion, pass_gap
from evaldesk.analysis.score_gaps import score_gaps
from evaldesk.analysis.slices import Slice, slices, weak_slices, worst_first
from evaldesk.analysis.statistics import (
    benjamini_hochberg,
    cases_needed,
    fisher_p_low,
    holm,
    mcnemar_p,
    paired_interval,
    wilson_interval,
)
from evaldesk.analysis.text_diff import text_diff


def test_reference_values():
    assert wilson_interval(20, 20) == pytest.approx((0.8389, 1), abs=1e-4)
    assert mcnemar_p(5, 0) == 0.0625
    assert paired_interval(6, 0, 50) == pytest.approx((0.0135, 0.2173), abs=1e-4)
    assert paired_interval(0, 0, 50) == pytest.approx((-0.0533, 0.0533), abs=1e-4)
    assert cases_needed(0.2 - 0.05**2, 0.05) == pytest.approx(620, abs=1)
    assert cases_needed(1 / 9, 0.03) == pytest.approx(969, abs=1)
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])
    assert benjamini_hochberg([0.01, 0.04, 0.03, 0.5]) == pytest.approx(
        stats.false_discovery_control([0.01, 0.04, 0.03, 0.5])
    )


@pytest.mark.parametrize(("cases", "coverage"), [(20, 0.925), (30, 0.939)])
def test_wilsons_coverage_at_a_pass_rate_of_95(cases, coverage):
    covering = [
        passes for passes in range(cases + 1) if (found := wilson_interval(passes, cases))[0] <= 0.95 <= found[1]
    ]
    assert stats.binom.pmf(covering, cases, 0.95).sum() == pytest.approx(coverage, abs=5e-4)


@pytest.mark.parametrize(("cases", "coverage"), [(20, 0.998), (50, 0.975)])
def test_the_paired_intervals_coverage(cases, coverage):
    outcomes = [(up, down, cases - up - down) for up in range(cases + 1) for down in range(cases + 1 - up)]
    covering = [each for each in outcomes if (found := paired_interval(*each[:2], cases))[0] <= 0.06 <= found[1]]
    assert stats.multinomial.pmf(covering, cases, [0.08, 0.02, 0.9]).sum() == pytest.approx(coverage, abs=5e-4)


def test_a_lenient_judge():
    agreement = Agreement(both_pass=76, rejected_good=4, let_through=8, both_fail=12)
    assert (agreement.accuracy, agreement.kappa.value) == pytest.approx((0.88, 0.595), abs=1e-3)
    assert wilson_interval(agreement.both_fail, agreement.bad) == pytest.approx((0.387, 0.781), abs=1e-3)
    assert corrected_pass_rate(agreement, 1000, 840).value == pytest.approx(0.8)
    assert Agreement(both_pass=9).kappa is None and not Agreement(60, 0, 0, 9).is_enough


@pytest.mark.parametrize("labels", [50, 100, 200])
def test_the_corrected_interval_covers_the_truth(labels):
    chance, covered = np.random.default_rng(labels), []
    for rate, sensitivity, specificity in [(0.7, 0.95, 0.6), (0.5, 0.9, 0.9), (0.75, 0.8, 0.7)] * 1000:
        cells = [rate * sensitivity, rate * (1 - sensitivity), (1 - rate) * (1 - specificity), (1 - rate) * specificity]
        agreement = Agreement(*map(int, chance.multinomial(labels, cells)))
        if agreement.is_enough:
            low, high = corrected_pass_rate(agreement, 2000, chance.binomial(2000, cells[0] + cells[2])).interval
            covered.append(low <= rate <= high)
    print(f"{labels} labels: {np.mean(covered):.1%} of {len(covered)}")
    assert 0.935 <= np.mean(covered) <= 0.975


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
            verdicts = [Standing("passed", 1, 1) if value > 0.4 else Standing("failed", 0, 0) for value in graded]
            scores = [MetricScores(dict(zip(ids, values, strict=True))) for values in (graded, graded > 0.4, graded**4)]
            sides.append(Side(dict(zip(ids, verdicts, strict=True)), scores))
        result = compare(pair_by_id(ids, ids, set()), *sides)
        alarms["verdict"] += result.conclusion in (Conclusion.BETTER, Conclusion.WORSE)
        alarms["metric"] += any(gap.is_real for gap in result.score_gaps)
    print(f"{cases} cases: {alarms} of {trials}")
    assert max(alarms.values()) <= trials * 0.05


def test_a_score_gap_has_the_paired_t_interval_and_mirrors_when_swapped():
    a, b = np.random.default_rng(0).random((2, 300))
    (forth,), (back,) = score_gaps([(a, b)]), score_gaps([(b, a)])
    expected = stats.ttest_rel(b, a)
    assert (*forth.interval, forth.p_value) == pytest.approx((*expected.confidence_interval(), expected.pvalue))
    assert (back.gap, back.interval[0], back.p_value) == pytest.approx((-forth.gap, -forth.interval[1], forth.p_value))
    assert score_gaps([(a, a)])[0].interval is None


def test_a_diff_goes_by_word_and_by_korean_syllable():
    changed = [
        [text for text, is_changed in side if is_changed]
        for side in text_diff("The fee 배송비는 무료 today", "The fees 배송비가 무료 today")
    ]
    assert changed == [["fee", "는"], ["fees", "가"]]


@given(*[st.text("ab 가나\n.")] * 2)
def test_a_diff_keeps_both_texts_and_their_unmarked_parts_agree(a, b):
    left, right = text_diff(a, b)
    assert ["".join(text for text, _ in side) for side in (left, right)] == [a, b]
    assert len({"".join(text for text, is_changed in side if not is_changed) for side in (left, right)}) == 1


@pytest.mark.parametrize("cases", [20, 100])
def test_two_equal_systems_with_repeats_are_rarely_called_different(cases):
    chance, alarms = np.random.default_rng(cases), 0
    for _ in range(300):
        ease = chance.random(cases)
        shifts = np.round((chance.binomial(3, ease) - chance.binomial(3, ease)) / 3, 9)
        alarms += pass_gap(shifts).conclusion in (Conclusion.BETTER, Conclusion.WORSE)
    assert alarms <= 15


@given(st.lists(st.integers(0, 300), min_size=4, max_size=4).filter(any))
def test_fishers_test_equals_scipys(cells):
    passes, fails, other_passes, _ = cells
    expected = stats.hypergeom.cdf(passes, sum(cells), passes + other_passes, passes + fails)
    assert fisher_p_low(passes, passes + fails, passes + other_passes, sum(cells)) == pytest.approx(expected, rel=1e-6)


def weak_among(passes, values):
    cases = [
        ((int(passed), 0), [(f"custom.{column}", str(value)) for column, value in enumerate(row)])
        for passed, row in zip(passes, values.tolist(), strict=True)
    ]
    return weak_slices(slices(cases, 1), Slice("", "", len(passes), int(passes.sum())))


@pytest.mark.parametrize("columns", [3, 10])
def test_random_data_rarely_has_a_weak_slice(columns):
    chance = np.random.default_rng(columns)
    alarms = sum(bool(weak_among(chance.random(300) < 0.7, chance.integers(0, 10, (300, columns)))) for _ in range(400))
    print(f"{columns} columns: a weak slice in {alarms} of 400")
    assert alarms <= 20


def test_a_slice_that_is_really_weak_is_found():
    chance = np.random.default_rng(0)
    values = chance.integers(0, 10, (300, 10))
    passes = chance.random(300) < np.where(values[:, 2] == 7, 0.3, 0.8)
    assert [entry[:2] for entry in weak_among(passes, values)] == [("custom.2", "7")]


def test_past_a_thousand_tags_the_large_ones_stay_and_single_cases_do_not_lead():
    cases = [((n % 2, 0), [("tags", f"id{n}"), ("tags", "common")]) for n in range(1500)]
    assert worst_first(slices(cases, 1))[0] == Slice("tags", "common", 1500, 750)
