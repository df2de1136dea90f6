import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.text.normalization import MAX_NAME_LENGTH, checked_name, composed, one_line, storable

DECOMPOSED_HAN = "\u1112\u1161\u11ab"


def test_nul_and_half_a_surrogate_pair_are_replaced():
    assert storable("a\0\ud800😀") == "a\ufffd\ufffd😀"


def test_separate_hangul_letters_are_composed():
    assert composed(DECOMPOSED_HAN) == "한"


@pytest.mark.parametrize(
    ("text", "line"), [(" a\n\tb ", "a b"), ("abcde", "abcde"), ("abcdef", "abcde…"), ("a" + " " * 10 + "b", "a…")]
)
def test_one_line_has_an_ellipsis_only_where_text_is_left_out(text, line):
    assert one_line(text, limit=5) == line


def test_a_name_is_trimmed_and_composed():
    assert checked_name(f" {DECOMPOSED_HAN}\n") == "한"


def test_a_name_may_reach_the_limit():
    assert len(checked_name("a" * MAX_NAME_LENGTH)) == MAX_NAME_LENGTH


@pytest.mark.parametrize(
    ("name", "message"),
    [(" ", "is empty"), ("a" * 201, "at most 200"), ("a\nb", "line breaks"), ("a\x7f", "control characters")],
)
def test_a_name_that_breaks_a_rule_is_refused(name, message):
    with pytest.raises(InvalidInput, match=message):
        checked_name(name)
