import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.formats.clipboard import range_to_text, text_to_range
from tests.formats.awkward_text import AWKWARD_TEXT


def ranges_of_width(width):
    return st.lists(st.lists(AWKWARD_TEXT, min_size=width, max_size=width), min_size=1)


@given(st.integers(1, 3).flatmap(ranges_of_width))
def test_a_copied_range_pastes_back(rows):
    assert text_to_range(range_to_text(rows)) == rows


def test_a_range_that_excel_copied_keeps_the_quotes_that_are_text():
    text = '"two\nlines ""x"""\t"Hello"\r\n"Go," he said\t5" nail\r\n'
    assert text_to_range(text) == [['two\nlines "x"', '"Hello"'], ['"Go," he said', '5" nail']]


def test_only_cells_that_need_quotes_are_copied_in_them():
    assert range_to_text([["a\tb", '5" nail'], ['"Hi"', "x"]]) == '"a\tb"\t5" nail\n"""Hi"""\tx\n'


def test_a_formula_is_copied_as_text():
    assert range_to_text([["=1+1", "-5"]]) == "'=1+1\t-5\n"


@pytest.mark.parametrize(("text", "rows"), [("", []), ("a", [["a"]]), ("a\t", [["a", ""]]), ("a\n\n", [["a"], [""]])])
def test_empty_cells_at_the_end_are_kept(text, rows):
    assert text_to_range(text) == rows
