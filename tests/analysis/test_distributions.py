import statistics
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.analysis.distributions import bin_range, summarize
from evaldesk.domain.outcomes import ScoreState
from evaldesk.domain.spec.eval_spec import MetricSpec


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.3, 0.6, 0.7, 1.0]), min_size=1))
def test_a_summary_agrees_with_the_scores(values):
    summary = summarize(MetricSpec(name="m", kind="k", threshold=0.7), Counter(values), {})
    assert (summary.mean, summary.median) == pytest.approx((statistics.fmean(values), statistics.median(values)))
    assert list(summary.percentiles.values()) == pytest.approx(np.percentile(values, [10, 25, 75, 90]))
    assert summary.passed == sum(value >= 0.7 for value in values)
    for index, counts in enumerate(zip(summary.passing_bins, summary.failing_bins, strict=True)):
        low, high = bin_range(index)
        assert sum(counts) == sum(low <= value < high for value in values)


def test_cases_with_no_score_are_counted_by_cause_and_give_no_mean():
    states = {ScoreState.ERROR: 1, ScoreState.UNSURE: 2, ScoreState.NOT_APPLICABLE: 3}
    summary = summarize(MetricSpec(kind="k"), {}, states)
    assert (summary.errors, summary.unsure, summary.not_applicable) == (1, 2, 3)
    assert (summary.mean, summary.failed) == (None, 0)


@pytest.mark.parametrize(("informational", "threshold"), [(False, 0.7), (True, None)])
def test_only_a_metric_that_decides_has_a_deciding_threshold(informational, threshold):
    spec = MetricSpec(kind="k", threshold=0.7, informational=informational)
    assert summarize(spec, {1.0: 1}, {}).deciding_threshold == threshold
