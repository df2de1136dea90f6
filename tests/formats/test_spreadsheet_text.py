import pytest

from evaldesk.formats.spreadsheet_text import continuation_columns, escape_formula, split_for_cells, unescape_formula


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-5 days", "@me", "\tx", "'=1"])
def test_what_could_run_as_a_formula_is_escaped_reversibly(text):
    assert escape_formula(text) == "'" + text
    assert unescape_formula("'" + text) == text


@pytest.mark.parametrize("text", ["-5", "+1.5", "a=b", "'quoted'", "'", ""])
def test_numbers_and_ordinary_text_are_left_alone(text):
    assert escape_formula(text) == text
    assert unescape_formula(text) == text


@pytest.mark.parametrize(
    ("character", "count", "lengths"),
    [("x", 32_767, [32_767]), ("x", 32_768, [32_767, 1]), ("😀", 16_384, [16_383, 1])],
)
def test_text_is_split_at_the_cells_limit_in_utf16_units(character, count, lengths):
    assert [len(piece) for piece in split_for_cells(character * count)] == lengths


def test_text_that_looks_like_rich_text_is_split():
    assert list(split_for_cells("<r>a</r>")) == ["<r>a</r", ">"]


def test_a_continuation_needs_the_column_that_it_continues():
    assert continuation_columns(["a", "a (continued 2)", "b (continued 2)"]) == {"a (continued 2)": "a"}
