import pytest

from evaldesk.domain.text.reasoning import split_reasoning


@pytest.mark.parametrize("reply", ["<think> Hm. </think>\nYes", "\n<Reasoning>Hm.</Reasoning>Yes", "Hm.</think> Yes"])
def test_thinking_is_split_from_the_answer(reply):
    assert split_reasoning(reply) == ("Yes", "Hm.")


def test_thinking_that_never_ends_leaves_no_answer():
    assert split_reasoning("<think>Hm, so") == ("", "Hm, so")


@pytest.mark.parametrize("reply", ["Yes", "1 < 2", "Write <think> and </think> around it."])
def test_a_reply_with_no_thinking_is_all_answer(reply):
    assert split_reasoning(reply) == (reply, "")


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Hmm.</think>No", "No"),
        ("<think>Cut off", ""),
        ("Wrap it in <think> and </think>.", "Wrap it in <think> and </think>."),
    ],
)
def test_only_leading_reasoning_is_split_off(text, rest):
    assert split_reasoning(text)[0] == rest
