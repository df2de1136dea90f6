import pytest

from evaldesk.metrics.matching import questions


@pytest.mark.parametrize(
    ("is_of_kind", "yes", "no"),
    [
        (questions.is_yes_or_no, "I lost it. Can I return it?", "Can you tell me the fee?"),
        (questions.is_yes_or_no, "환불이 되나요?", "환불은 언제 되나요?"),
        (questions.is_yes_or_no, "Is it red?", "Is it red or blue?"),
        (questions.offers_choices, "Red or blue?", "Which colour?"),
        (questions.asks_for_quantity, "How much is it?", "How is it?"),
        (questions.asks_for_explanation, "Why is it closed?", "When is it closed?"),
        (questions.is_open, "누가 승인하나요?", "승인하나요?"),
        (questions.asks_about_the_past, "When did it open?", "When does it open?"),
        (questions.has_many_answers, "Which cities have one?", "Which city has one?"),
        (questions.names_a_version, "Which version is needed?", "Which size is needed?"),
    ],
)
def test_the_kind_of_question_is_recognized(is_of_kind, yes, no):
    assert is_of_kind(questions.parse_question(yes))
    assert not is_of_kind(questions.parse_question(no))
