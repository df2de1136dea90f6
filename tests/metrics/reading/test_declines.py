import pytest

from evaldesk.metrics.reading.declines import is_decline


@pytest.mark.parametrize(
    "text", ["Sorry, the documents do not mention that. Please contact support.", "문서에 해당 내용이 없습니다."]
)
def test_a_text_that_only_says_it_has_no_answer_declines(text):
    assert is_decline(text)


@pytest.mark.parametrize(
    "text",
    [
        "I'm not sure, but it may be Lisbon.",
        "I could not find a fee. The card is free.",
        "We cannot provide refunds after 14 days.",
        "환불은 불가합니다.",
        pytest.param("I don't know. " * 50, id="very long"),
    ],
)
def test_a_text_that_says_something_of_its_own_does_not_decline(text):
    assert not is_decline(text)
