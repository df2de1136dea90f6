from math import nan

import numpy as np
import pytest
from scipy import stats

from evaldesk.analysis.score_gaps import binned, score_gaps

A, B = np.random.default_rng(0).random((2, 300))


def test_a_score_gap_has_the_paired_t_interval():
    (gap,) = score_gaps([(A, B)])
    expected = stats.ttest_rel(B, A)
    assert (*gap.interval, gap.p_value) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_a_score_gap_mirrors_when_the_runs_are_swapped():
    (forth,) = score_gaps([(A, B)])
    (back,) = score_gaps([(B, A)])
    assert (back.gap, back.interval.low, back.p_value) == pytest.approx(
        (-forth.gap, -forth.interval.high, forth.p_value)
    )


def test_scores_that_did_not_move_have_no_interval():
    assert score_gaps([(A, A)])[0].interval is None


def test_the_same_shift_in_many_cases_is_real():
    (gap,) = score_gaps([(np.zeros(300), np.full(300, 0.5))])
    assert (gap.p_value, gap.is_real) == (0, True)


def test_a_metric_that_scored_no_case_in_both_runs_has_no_gap():
    assert score_gaps([(np.array([1, nan]), np.array([nan, 1]))]) == [None]


def test_a_histogram_leaves_missing_scores_out_and_puts_1_in_the_last_bin():
    assert binned(np.array([0, 0.1, nan, 0.9, 1])) == [1, 1, 0, 0, 0, 0, 0, 0, 0, 2]
