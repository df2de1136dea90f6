import pytest

from tests.metrics.scoring import matched


@pytest.mark.parametrize(
    ("question", "reference"), [("What is the fee?", "$5 per month"), ("What is the fee per month?", "$5")]
)
def test_the_other_side_of_a_contrast_fails(question, reference):
    result = matched(question, reference, "It is $5 per year.")
    assert result.startswith("NOT_FOUND: The reference says")


def test_the_other_side_is_unsure_beside_a_denial():
    result = matched("What is the fee?", "$5 per month", "It is $5 per year. We do not take cash.")
    assert result.startswith("UNSURE: The reference says")


def test_the_same_side_passes():
    result = matched("What is the fee?", "$5 per month", "It is $5 monthly.")
    assert result.startswith("PASSED")


def test_swapped_amounts_are_unsure():
    result = matched(
        "How much are tickets?", "Adults pay $10 and children pay $5.", "Adults pay $5 and children pay $10."
    )
    assert result.startswith("UNSURE")


def test_an_answer_in_an_aside_is_unsure():
    result = matched(
        "Who approves expenses?",
        "The manager approves expenses.",
        "The director approves expenses, and tells the manager.",
    )
    assert result.startswith("UNSURE: The output may be saying the opposite")


def test_anyone_is_more_than_only():
    result = matched("Who may enter?", "Only members", "Members and anyone else.")
    assert result.startswith("UNSURE: The output may allow more")
