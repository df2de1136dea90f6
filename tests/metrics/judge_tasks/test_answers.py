import pytest

from tests.support.app_server import chat_reply
from tests.support.judge import verdicts

UNSURE_CASE = {"input": "How long is the window?", "expected_output": "14 days", "actual_output": "14 or 30 days."}


@pytest.mark.parametrize(("label", "value"), [("right", 1), ("wrong", 0), ("unclear", None)])
def test_the_judge_settles_what_rules_left_unsure_and_gives_the_reason(judge, label, value):
    score = judge("answer_match", verdicts(label), case=UNSURE_CASE)
    assert score.value == value
    assert score.reason == "because 1"


def test_an_unusable_reply_settles_nothing(judge):
    assert judge("answer_match", chat_reply("Hmm."), case=UNSURE_CASE).value is None
