import pytest

from evaldesk.domain.run_headlines import PassRateState, RunHeadline
from tests.domain.examples import run_with


@pytest.mark.parametrize(
    ("counts", "state"),
    [
        ({}, PassRateState.NOT_STARTED),
        ({"errored": 100}, PassRateState.ALL_ERRORED),
        ({"errored": 99}, PassRateState.UNFINISHED),
        ({"unscored": 100, "scored_by": []}, PassRateState.NO_DECIDING_METRIC),
        ({"unscored": 99, "errored": 1}, PassRateState.NOTHING_SCORED),
        ({"passed": 99, "unsure": 1}, PassRateState.RANGE),
        ({"failed": 100}, PassRateState.EXACT),
    ],
)
def test_the_counts_decide_whether_a_run_has_a_pass_rate(counts, state):
    assert RunHeadline(run_with(**counts)).state is state
