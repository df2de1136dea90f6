import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.errors import InvalidInput
from tests.formats.importing import cases_in, pairs_in

CELL = st.text(st.sampled_from("ab가,;\"\n\t|' "), min_size=1).map(lambda text: f"x{text}x")


@given(
    st.lists(st.tuples(CELL, CELL), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(rows, delimiter, quoting):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("question", "answer"), *rows])
    assert pairs_in(text.getvalue()) == rows


def test_cells_stay_text():
    cells = ["04524", "1.10", "NA", "None", "TRUE", "", "'=1", " x "]
    text = "q,a\n" + "".join(f"q,{cell}\n" for cell in cells)
    assert [case.expected_output for case in cases_in(text)] == cells


def test_one_column_keeps_its_commas():
    text = 'question\nHello, world\n"A, ""B"""\nx; y\n'
    assert pairs_in(text) == [("Hello, world", ""), ('A, "B"', ""), ("x; y", "")]


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ('q\ta\n"Go," he said\t"open\nnext\tclosed"\n', [('"Go," he said', '"open'), ("next", 'closed"')]),
        ('q\ta\n"Hi"\t5" nail\n', [('"Hi"', '5" nail')]),
    ],
)
def test_quotes_in_tab_separated_text_are_literal(text, pairs):
    assert pairs_in(text, ".tsv") == pairs


def test_tab_separated_text_that_quotes_its_cells_is_unquoted():
    assert pairs_in('q\ta\n"two\nlines"\t"say ""hi"""\n', ".tsv") == [("two\nlines", 'say "hi"')]


@pytest.mark.parametrize(("suffix", "pair"), [(".csv", ("a", "b\tc")), (".tsv", ("a,b", "c"))])
def test_the_suffix_decides_between_delimiters_that_fit_equally(suffix, pair):
    assert pairs_in("a,b\tc\n", suffix, has_header=False) == [pair]


def test_a_quote_that_is_not_closed_is_named_by_its_line():
    with pytest.raises(InvalidInput, match="Line 3: a cell opens with a double quote"):
        cases_in('q,a\n1,2\n3,"open\n5,6\n')
