import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats.json_values import top_level_values
from tests.formats.importing import pairs_in


@pytest.mark.parametrize("between", ["\n\n", "\r\r", ",\r\n\r\n"])
def test_each_value_comes_with_its_line(between):
    assert list(top_level_values('{"q": 1}' + between + '{"q": 2}')) == [(1, {"q": 1}), (3, {"q": 2})]


@pytest.mark.parametrize(("leading_space", "line"), [("", 1), (" ", 1), ("\n", 2)])
def test_the_first_value_may_go_on_past_its_line(leading_space, line):
    assert list(top_level_values(leading_space + '{"q": 1,\n "a": 2}')) == [(line, {"q": 1, "a": 2})]


def test_numbers_keep_their_spelling_and_nan_is_empty():
    assert pairs_in('{"q": 7, "a": 1.10}\n{"q": "x", "a": NaN}\n', ".jsonl") == [("7", "1.10"), ("x", "")]


def test_a_key_may_be_repeated_with_the_same_value():
    assert list(top_level_values('{"q": 1, "q": 1}')) == [(1, {"q": 1})]


@pytest.mark.parametrize(
    ("line", "message"), [('{"q": ', "Not valid JSON at column 6"), ('{"q": 1, "q": 2}', "“q” appears twice")]
)
def test_a_broken_line_gives_its_error_and_the_next_is_read(line, message):
    (_, error), following = top_level_values(line + '\n{"q": 3}')
    assert message in str(error)
    assert following == (2, {"q": 3})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n {"q": "a"}\n  {"q": "b"}\n]', "Line 3, column 3"),
        ('{\n"q": 1, "q": 2}', "“q” appears twice"),
        ("[\n" + "9" * 5000 + "]", "digits"),
    ],
    ids=["syntax", "repeated key", "endless number"],
)
def test_a_broken_document_is_refused(text, message):
    with pytest.raises(InvalidInput, match=message):
        list(top_level_values(text))
