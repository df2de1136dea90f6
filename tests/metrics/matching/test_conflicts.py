import pytest

from tests.metrics.scoring import matched


def test_another_quantity_in_the_same_statement_contradicts():
    result = matched("What is the rule?", "Refunds are paid within 5 days.", "Refunds are paid within 9 days.")
    assert result.startswith("CONTRADICTED")


@pytest.mark.parametrize(
    ("question", "expected"), [("Where is the office?", "NOT_FOUND"), ("Give some examples of office sites.", "UNSURE")]
)
def test_another_name_fails_unless_it_may_be_right_too(question, expected):
    result = matched(question, "The office is in Lisbon.", "The office is in Porto.")
    assert result.startswith(expected)


def test_another_korean_name_of_the_same_kind_fails():
    result = matched("어떤 상품을 추천하나요?", "청년도약적금을 추천합니다.", "청년희망적금을 추천합니다.")
    assert result.startswith("NOT_FOUND")


def test_naming_what_the_reference_denies_fails():
    result = matched("Who is the king of France?", "France has no king.", "The king of France is Louis.")
    assert result.startswith("NOT_FOUND")


def test_the_same_words_with_a_negation_contradict():
    result = matched("What is the rule?", "Gift cards are refundable.", "Gift cards are not refundable.")
    assert result.startswith("CONTRADICTED: The output says the opposite")


def test_a_further_word_may_be_the_denial():
    result = matched("What is the rule?", "The fee is not charged.", "The fee charged is waived.")
    assert result.startswith("UNSURE: The output may be saying the opposite")


def test_exchanged_roles_are_unsure():
    result = matched("What happened?", "The cat was chased by the dog.", "The dog was chased by the cat.")
    assert result.startswith("UNSURE: The output may be saying the opposite")


def test_a_name_that_is_added_to_a_list_is_unsure():
    result = matched(
        "Where do you ship?", "We can ship to Spain and France.", "We can ship to Spain, Italy and France."
    )
    assert result.startswith("UNSURE: The output names “Italy”")


def test_another_word_in_the_same_place_is_unsure():
    result = matched(
        "Who approves it?", "It is approved by the senior manager Kim.", "It is approved by the junior manager Kim."
    )
    assert result.startswith("UNSURE: The reference says senior; the output says junior")


def test_the_reason_quotes_whole_names():
    result = matched("Where is the office?", "The office is in North Holland.", "The office is in New South Wales.")
    assert result == "NOT_FOUND: The reference says North Holland; the output says New South Wales."
