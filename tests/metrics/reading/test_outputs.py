import pytest

from evaldesk.metrics.reading.outputs import marked_answer, plain_text, respaced


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Ask HR [handbook-3.pdf#page=12].", "Ask HR."),
        ("Ask HR.【4:0†source】 (Source: wiki)", "Ask HR."),
        ("Ask [HR](https://example.com).\n\nSources:\n- a.pdf\n- b.pdf", "Ask HR."),
        ("1. Open it\n2. Close it", "- Open it\n- Close it"),
        (r"$\frac{1}{2}$ &amp; <b>more</b>", "1/2 & more"),
    ],
)
def test_markup_citations_and_numbering_are_dropped(text, plain):
    assert plain_text(text) == plain


@pytest.mark.parametrize("text", ["3 * 4 * 5 costs $5 or $6", "[3]"])
def test_what_only_looks_like_markup_stays(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    ("text", "answer"),
    [(r"\boxed{1} or \boxed{2}", "2"), ("So.\n**Answer:** B", "B"), ("The answer is 7. Bye.", "7"), ("It is 7.", None)],
)
def test_the_last_marked_answer_is_found(text, answer):
    assert marked_answer(text) == answer


def test_copied_text_gets_its_spaces_back_and_loses_its_footnote_numbers():
    assert respaced("It opened inLisbon12. That was in 19981.") == "It opened in Lisbon. That was in 1998."


def test_a_marked_answer_in_bold_comes_without_its_marks():
    assert marked_answer("So.\nAnswer: **B**") == "B"
