import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats.mapping import is_known_header, quoted_list, resolve_mapping


@pytest.mark.parametrize(
    "field_of_column",
    [
        {"question": "input", "answer": "expected_output"},
        {"question": "input", "answer": "actual_output", "ground_truth": "expected_output"},
        {
            "user_input": "input",
            "response": "actual_output",
            "reference": "expected_output",
            "retrieved_contexts": "retrieval_context",
        },
        {"instruction": "input", "input": "context", "output": "expected_output"},
        {"prompt": "input", "completion": "expected_output"},
        {"질문 (필수)": "input", "Answer / 답변": "expected_output"},
    ],
)
def test_fields_are_suggested_from_the_headers(field_of_column):
    assert resolve_mapping(list(field_of_column), {}) == {field: column for column, field in field_of_column.items()}


def test_an_exact_header_wins_over_one_with_a_remark():
    assert resolve_mapping(["Question (old)", "query"], {}) == {"input": "query"}


@pytest.mark.parametrize("header", ["custom.answer", "Question (" + "which is really a long sentence " * 2 + ")"])
def test_a_custom_column_or_a_sentence_is_not_a_known_header(header):
    assert not is_known_header(header)


def test_a_chosen_column_is_not_suggested_for_another_field():
    assert resolve_mapping(["question", "answer"], {"input": "ANSWER"}) == {"input": "answer"}


def test_choosing_no_column_leaves_the_field_unmapped():
    assert resolve_mapping(["question", "answer"], {"expected_output": "", "actual_output": ""}) == {
        "input": "question"
    }


@pytest.mark.parametrize(
    ("columns", "mapping"),
    [([], {}), (["1", "2"], {"input": "1", "expected_output": "2"}), (["1", "2", "3"], {"input": "1"})],
)
def test_without_a_header_only_the_second_of_two_columns_is_taken_for_the_answer(columns, mapping):
    assert resolve_mapping(columns, {}, has_header=False) == mapping


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"prompt": "a b"}, "A case has no field “prompt”"),
        ({"input": "c"}, "no column “c”. Its columns: “a b”, “a_b”"),
        ({"input": "AB"}, "no column “AB”"),
    ],
)
def test_a_choice_that_is_unknown_or_ambiguous_is_refused(chosen, message):
    with pytest.raises(InvalidInput, match=message):
        resolve_mapping(["a b", "a_b"], chosen)


def test_a_long_list_of_names_is_cut_short():
    assert quoted_list([str(number) for number in range(1, 100)]).endswith("“29”, “30”, …")
