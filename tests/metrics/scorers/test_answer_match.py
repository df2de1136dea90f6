import pytest

from tests.metrics.scoring import score


@pytest.mark.parametrize(
    ("output", "value", "is_tentative"),
    [("Two weeks.", 1, False), ("30 days.", 0, False), ("Ask at the desk.", 0, True), ("14 or 30 days.", None, True)],
)
def test_a_judge_may_overturn_all_but_a_pass_and_a_contradiction(output, value, is_tentative):
    result = score("answer_match", output, "14 days", "How long is the return window?")
    assert result.value == value
    assert result.is_tentative is is_tentative
