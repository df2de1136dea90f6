import pytest

from evaldesk.metrics.matching.yes_or_no import answer_to, opening_answer
from evaldesk.metrics.reading.parsed_text import parse_text


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Hello! Yes, it is.", True),
        ("아니요, 안 됩니다.", False),
        ("No. 5 is next.", None),
        ("네, 고객님. 확인하겠습니다.", None),
    ],
)
def test_a_text_may_open_with_yes_or_no(text, answer):
    assert opening_answer(text) is answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("A deposit is required.", True),
        ("A deposit is not required.", False),
        ("The required deposit is waived.", None),
        ("We do not open today.", None),
        ("!", None),
    ],
)
def test_a_restated_question_says_yes_or_no(reply, answer):
    assert answer_to(parse_text("Is a deposit required?"), parse_text(reply)) is answer
