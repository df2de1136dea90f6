import numpy as np
import pytest

from evaldesk.analysis.calibration import Agreement, corrected_pass_rate
from evaldesk.analysis.statistics import wilson_interval

LENIENT = Agreement(both_pass=76, rejected_good=4, let_through=8, both_fail=12)


def test_a_lenient_judge_has_a_high_accuracy_and_a_modest_kappa():
    assert (LENIENT.accuracy, LENIENT.kappa.value) == pytest.approx((0.88, 0.595), abs=1e-3)


def test_few_bad_answers_leave_it_open_how_many_a_judge_catches():
    assert wilson_interval(LENIENT.both_fail, LENIENT.bad) == pytest.approx((0.387, 0.781), abs=1e-3)


def test_a_lenient_judges_pass_rate_is_corrected_downwards():
    assert corrected_pass_rate(LENIENT, 1000, 840).value == pytest.approx(0.8)


def test_with_every_case_labelled_the_corrected_rate_is_the_persons():
    assert corrected_pass_rate(LENIENT, 0, 0) == (0.8, wilson_interval(80, 100))


def test_a_judge_that_passes_everything_counts_for_nothing():
    assert corrected_pass_rate(Agreement(both_pass=30, let_through=30), 1000, 1000).value == 0.5


@pytest.mark.parametrize("agreement", [Agreement(), Agreement(both_pass=9)])
def test_kappa_is_undefined_until_both_answers_have_been_given(agreement):
    assert agreement.kappa is None


@pytest.mark.parametrize(("good", "bad", "is_enough"), [(60, 9, False), (39, 10, False), (40, 10, True)])
def test_fifty_labels_with_ten_of_each_kind_are_enough(good, bad, is_enough):
    assert Agreement(both_pass=good, both_fail=bad).is_enough is is_enough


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
