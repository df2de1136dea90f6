import pytest

from tests.metrics.scoring import matched


def test_a_sentence_with_every_key_word_passes():
    result = matched("What is the rule?", "Gift cards are refundable.", "All gift cards are refundable here.")
    assert result.startswith("PASSED")


def test_a_paraphrase_is_unsure():
    result = matched("What is the rule?", "Gift cards are refundable.", "You get money back for gift cards.")
    assert result.startswith("UNSURE: The output may say it in other words")


def test_an_output_without_the_quantity_that_was_asked_for_fails():
    result = matched("How long do refunds take?", "Refunds are paid within 5 days.", "Refunds are paid quickly.")
    assert result.startswith("NOT_FOUND")


@pytest.mark.parametrize(
    "reference",
    [
        "Refunds are paid quickly.",
        "Refunds are paid within 5 days. Bring the receipt to the desk. Gift cards cost 3 dollars.",
    ],
)
def test_an_output_on_another_topic_fails(reference):
    result = matched("How long do refunds take?", reference, "Penguins live in cold southern seas.")
    assert result.startswith("NOT_FOUND: The output touches none")


def test_an_output_that_turns_away_from_the_reference_is_unsure():
    result = matched(
        "What is the rule?", "Gift cards are refundable.", "Gift cards are refundable, but that is a myth."
    )
    assert result.startswith("UNSURE: The output may be saying the opposite")


def test_a_long_answer_passes_in_any_order():
    result = matched(
        "How long do refunds take?",
        "Refunds are paid within 5 days. Bring the receipt to the desk. Gift cards cost 3 dollars.",
        "Gift cards cost 3 dollars. Bring the receipt to the desk. Refunds are paid within 5 days.",
    )
    assert result.startswith("PASSED")


@pytest.mark.parametrize("output", ["Refunds are paid within 9 days.", "About 9 days."])
def test_another_quantity_in_the_central_point_contradicts(output):
    result = matched(
        "How long do refunds take?",
        "Refunds are paid within 5 days. Bring the receipt to the desk. Gift cards cost 3 dollars.",
        output,
    )
    assert result.startswith("CONTRADICTED")


def test_another_quantity_in_a_minor_point_is_unsure():
    result = matched(
        "How long do refunds take?",
        "Refunds are paid within 5 days. Bring the receipt to the desk. Gift cards cost 3 dollars.",
        "Refunds are paid within 5 days. Bring the receipt to the desk. Gift cards cost 4 dollars.",
    )
    assert result.startswith("UNSURE: Most of the output agrees")


@pytest.mark.parametrize(
    "output", ["5 days.", "Refunds are paid soon. Bring the receipt to the desk. Gift cards cost 3 dollars."]
)
def test_a_long_answer_that_is_given_in_part_is_unsure(output):
    result = matched(
        "How long do refunds take?",
        "Refunds are paid within 5 days. Bring the receipt to the desk. Gift cards cost 3 dollars.",
        output,
    )
    assert result.startswith("UNSURE: The output may say it in other words")


def test_another_quantity_in_a_long_output_may_be_about_something_else():
    output = "Welcome to the shop. Parcels arrive in 9 days. Ask about refunds at the desk."
    assert matched("How long do refunds take?", "Refunds are paid within 5 days.", output).startswith("UNSURE")


def test_two_denials_may_agree_with_no_word_in_common():
    output = "We never give money back for vouchers."
    assert matched("What is the rule?", "Gift cards are not refundable.", output).startswith("UNSURE")


def test_a_fact_of_the_reference_must_be_meant():
    result = matched("Where is the office?", "The office is in Lisbon.", "The office is in Lisbon or Porto.")
    assert result.startswith("UNSURE: The output gives “Lisbon” as only one")
