import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.case_fields import LIST_FORM
from evaldesk.domain.errors import InvalidInput
from evaldesk.formats.reading import BadRow, read_file
from evaldesk.formats.table import MAX_FILE_BYTES
from tests.formats.importing import cases_in


def test_a_file_that_is_too_large_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InvalidInput, match="larger than 2 GB"):
        read_file(tmp_path / "huge.csv")


@pytest.mark.parametrize(("name", "message"), [(".", "is not a file"), ("missing.csv", "Cannot read")])
def test_a_path_without_a_file_is_refused(tmp_path, name, message):
    with pytest.raises(InvalidInput, match=message):
        read_file(tmp_path / name)


def test_a_table_without_a_question_column_is_refused_with_its_columns():
    with pytest.raises(InvalidInput, match="known as the question: “x”, “y”"):
        cases_in("x,y\n1,2\n")


def test_long_cells_are_whole_or_reported_by_row():
    lines = "\n".join(["줄"] * 300)
    many_lines, longest, too_long, last = cases_in(f'q,a\n1,"{lines}"\n2,{"가" * 100_000}\n3,{"x" * 140_000}\n4,ok\n')
    assert [case.expected_output for case in (many_lines, longest, last)] == [lines, "가" * 100_000, "ok"]
    assert too_long == BadRow(303, "Reference answer has 140,000 characters; the limit is 100,000.")


def test_a_bad_row_reads_as_a_sentence():
    assert str(BadRow(3, "It is empty.")) == "Row 3: It is empty."


def test_a_list_of_answers_gives_the_reference_and_the_other_right_answers():
    [case] = cases_in('{"q": "x", "answer": ["a", "b"]}', ".jsonl")
    assert (case.expected_output, list(case.accepted_outputs), case.reference_form) == ("a", ["b"], LIST_FORM)


def test_a_chosen_separator_splits_both_columns_of_answers():
    [case] = cases_in("q,answer,accepted_outputs\nx,a / b,c / d\n", answer_separator="/")
    assert (case.expected_output, list(case.accepted_outputs), case.reference_form) == ("a", ["b", "c", "d"], "")


@pytest.mark.parametrize(
    ("header", "cell", "passages"),
    [
        ("input,context", "a|b", ["a", "b"]),
        ("input,context", "| a | b |", ["| a | b |"]),
        ("question,context", "a|b", ["a|b"]),
    ],
)
def test_passages_are_split_at_pipes_only_as_deepeval_joins_them(header, cell, passages):
    [case] = cases_in(f"{header}\nq,{cell}\n")
    assert list(case.context) == passages


@given(
    st.binary() | st.text('{}[]",:q1 \n\t').map(str.encode),
    st.sampled_from([".csv", ".json", ".tsv"]),
    st.sampled_from([b"", b"PK\x03\x04"]),
)
def test_any_bytes_give_rows_or_a_clear_refusal(data, suffix, signature):
    try:
        rows = cases_in(signature + data, suffix)
    except InvalidInput as error:
        assert str(error)
    else:
        assert all(isinstance(row, BadRow) or row.input for row in rows)
