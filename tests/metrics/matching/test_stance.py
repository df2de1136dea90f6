import pytest

from tests.metrics.scoring import matched


def test_a_denied_answer_contradicts():
    result = matched("Where is the office?", "Lisbon", "It is not Lisbon.")
    assert result.startswith("CONTRADICTED: The output denies")


@pytest.mark.parametrize(
    ("question", "reference", "output", "expected"),
    [
        ("Where is the office?", "Lisbon", "Lisbon or Porto.", "UNSURE: The output gives “Lisbon” as only one"),
        (
            "How long is the return window?",
            "14 days",
            "14 days or 30 days.",
            "UNSURE: The output gives “14 days” as only one",
        ),
    ],
)
def test_a_hedge_is_unsure(question, reference, output, expected):
    result = matched(question, reference, output)
    assert result.startswith(expected)


def test_a_former_answer_is_unsure():
    result = matched("How long is the return window?", "14 days", "It used to be 14 days.")
    assert result.startswith("UNSURE: The output says that “14 days” used to be so.")


@pytest.mark.parametrize(
    ("question", "reference", "output"),
    [
        ("How can I pay?", "PayPal", "PayPal isn't accepted."),
        ("Which plan has audit logs?", "Pro", "Pro has no audit logs."),
    ],
)
def test_an_answer_that_is_named_only_to_deny_something_of_it_is_unsure(question, reference, output):
    result = matched(question, reference, output)
    assert result.startswith("UNSURE: The output may be saying the opposite")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("After 14 days.", "NOT_FOUND"),
        ("You cannot return it after 14 days.", "UNSURE"),
        ("No more than 14 days.", "PASSED"),
    ],
)
def test_the_opposite_limit_fails_unless_it_is_denied(output, expected):
    result = matched("How long is the return window?", "within 14 days", output)
    assert result.startswith(expected)


def test_one_end_of_a_range_is_unsure():
    result = matched("How long is the return window?", "14 days", "7 to 14 days.")
    assert result.startswith("UNSURE: The output gives “14 days” only as one end")


def test_a_version_must_be_written_alike():
    result = matched("Which version is needed?", "3.10", "You need 3.1.")
    assert result.startswith("UNSURE")


def test_a_quantity_that_is_said_of_something_else_is_unsure():
    result = matched(
        "How long is the return window?", "14 days", "Shipping takes 14 days, and the return window is 30 days."
    )
    assert result.startswith("UNSURE: The output mentions “14 days”")


def test_a_bare_number_beside_a_decline_is_unsure():
    result = matched("How many seats are there?", "12", "I don't know. See page 12.")
    assert result.startswith("UNSURE: The output has “12”")
