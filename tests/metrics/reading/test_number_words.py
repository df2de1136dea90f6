import pytest

from evaldesk.metrics.reading.number_words import with_digits


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ("twenty-five", "25"),
        ("half an hour", "30 minutes"),
        ("two and a half days", "2.5 days"),
        ("Article XIV", "Article 14"),
        ("1½", "1 1/2"),
        ("다섯 번", "5 번"),
        ("열두 시간", "12 시간"),
        ("삼만 오천원", "35000원"),
        ("이틀", "2일"),
    ],
)
def test_spelled_numbers_become_digits(text, digits):
    assert with_digits(text) == digits


@pytest.mark.parametrize("text", ["no one knows", "per second", "Malcolm X", "좋은 하루 되세요"])
def test_words_that_only_look_like_numbers_stay(text):
    assert with_digits(text) == text
