import json

import pytest

from evaldesk.domain.errors import InvalidInput
from tests.formats.importing import cases_in, pairs_in, table_of

RECORDS = [{"question": "a", "answer": "1"}, {"question": "b", "answer": "2"}]


def cells_of(record, **options):
    [row] = table_of(json.dumps(record), ".json", **options).rows()
    return row.cells


@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        {"version": 1, "data": RECORDS},
        {"result": {"data": RECORDS}},
        {"first": RECORDS[0], "second": RECORDS[1]},
        {"question": ["a", "b"], "ground_truth": ["1", "2"]},
        {"question": {"0": "a", "1": "b"}, "answer": {"0": "1", "1": "2"}},
        [["question", "answer"], ["a", 1], ["b", 2]],
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_records_are_found_in_any_common_layout(document, indent):
    assert pairs_in(json.dumps(document, indent=indent), ".json") == [("a", "1"), ("b", "2")]


@pytest.mark.parametrize("document", [["a", "b"], {"questions": ["a", "b"]}])
def test_a_list_of_texts_gives_questions(document):
    assert pairs_in(json.dumps(document), ".json") == [("a", ""), ("b", "")]


@pytest.mark.parametrize("record", [{"x": "a", "y": "b"}, {"question": ["a", "b"], "answer": "1"}])
def test_an_object_that_is_no_collection_is_one_record(record):
    assert cells_of(record) == record


def test_nested_values_are_reached_by_dotted_paths():
    record = {"messages": [{"content": "q"}], "answers": {"text": ["a", "b"]}, "source": {"page": 3}}
    mapping = {"input": "messages.0.content", "expected_output": "answers.text.0"}
    [case] = cases_in(json.dumps(record), ".jsonl", mapping=mapping)
    assert (case.input, case.expected_output, case.custom["source.page"]) == ("q", "a", "3")


def test_structured_fields_and_long_lists_stay_in_one_cell():
    record = {"q": "a", "metadata": {"page": 3}, "log": [{"step": 1}] * 21}
    assert cells_of(record) == record


def test_an_empty_list_is_missing_unless_it_lists_tools():
    assert cells_of({"q": "a", "context": [], "tools_called": []}) == {"q": "a", "context": None, "tools_called": []}


@pytest.mark.parametrize("lines", [1, 2])
def test_a_chat_gives_its_question_and_answer_and_keeps_the_rest(lines):
    messages = [
        {"role": "system", "content": "Be kind"},
        {"role": "user", "content": "q"},
        {"role": "assistant", "content": "a"},
    ]
    cases = cases_in((json.dumps({"messages": messages}) + "\n") * lines, ".jsonl")
    found = [(case.input, case.expected_output, case.custom) for case in cases]
    assert found == [("q", "a", {"messages.0.content": "Be kind"})] * lines


def test_lines_that_hold_no_record_are_bad_rows():
    first, broken, third, array = cases_in('{"q": "a"}\n{"q": \n\n{"q": "c"}\n[1]', ".jsonl")
    assert (first.input, third.input) == ("a", "c")
    assert (broken.number, array.number) == (2, 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "The file is empty"),
        ("hello", "Row 1: Not valid JSON"),
        (json.dumps({"train": RECORDS, "test": RECORDS}), r"several lists of records \(train, test\)"),
    ],
)
def test_a_file_without_one_set_of_records_is_refused(text, message):
    with pytest.raises(InvalidInput, match=message):
        cases_in(text, ".json")


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"x": ', "}")])
@pytest.mark.parametrize("depth", [101, 100_000])
def test_json_that_is_nested_too_deeply_is_refused(opening, closing, depth):
    with pytest.raises(InvalidInput, match="more than 100 levels"):
        cases_in('{"q": "a", "x": ' + opening * depth + "1" + closing * depth + "}", ".json")
