import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.cases import make_content
from evaldesk.domain.cells import (
    MAX_JSON_DEPTH,
    WrittenNumber,
    as_text,
    from_cell,
    json_document,
    listed_answers,
    map_text,
    passage_text,
    texts_in,
    to_cell,
)
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.tool_calls import NO_CALLS

# Deep enough that the JSON parser itself gives up.
BEYOND_THE_PARSER = 1_000_000


def nested_lists(depth):
    return "[" * depth + "]" * depth


@given(st.lists(st.text(), min_size=1), st.sampled_from(["tags", "context"]))
def test_a_list_survives_being_a_cell(items, key):
    try:
        value = make_content({"input": "q", key: items}).field(key)
    except InvalidInput:
        return
    assert make_content({"input": "q", key: from_cell(key, to_cell(key, value))}).field(key) == value


@pytest.mark.parametrize(
    ("key", "cell", "value"),
    [
        ("context", "['a', \"b's\"]", ("a", "b's")),
        ("context", '["a\u00a0b",\u00a0"c"]', ("a\u00a0b", "c")),
        ("context", "[1] is a footnote", ("[1] is a footnote",)),
        ("context", '{"text": "a"}', ('{"text": "a"}',)),
        ("accepted_outputs", "a, b\nc", ("a, b", "c")),
        ("accepted_outputs", "[1.10, true]", ("1.10", "true")),
        ("tags", "a,b", ("a", "b")),
        ("tools_called", "search, book", ({"name": "search"}, {"name": "book"})),
        ("tools_called", '{"name": "search"}', ({"name": "search"},)),
        ("tools_called", '[{"type": "text"}, "search"]', ({"name": "search"},)),
        ("metadata", "{'k': None}", {"k": None}),
        ("expected_output", "['a']", "['a']"),
    ],
)
def test_a_cell_is_read_as_people_write_it(key, cell, value):
    assert from_cell(key, cell) == value


@pytest.mark.parametrize("cell", [None, " "])
@pytest.mark.parametrize(("key", "blank"), [("metadata", {}), ("context", ()), ("expected_tools", ())])
def test_a_blank_cell_supplies_nothing(key, blank, cell):
    assert from_cell(key, cell) == blank


def test_an_empty_list_of_tools_says_that_none_is_called():
    assert from_cell("expected_tools", "[]") is NO_CALLS


def test_broken_json_is_not_taken_for_tool_names():
    with pytest.raises(InvalidInput, match="Tools called is not valid JSON"):
        from_cell("tools_called", '[{"name": "search"')


@pytest.mark.parametrize(
    ("key", "value", "cell"),
    [
        ("tags", ("a", "b"), "a, b"),
        ("tags", ("a,b",), '["a,b"]'),
        ("tags", ("[a]",), '["[a]"]'),
        ("context", ("가",), '["가"]'),
        ("context", (), ""),
        ("expected_tools", NO_CALLS, "[]"),
    ],
)
def test_a_list_is_written_as_json_apart_from_plain_tags(key, value, cell):
    assert to_cell(key, value) == cell


@pytest.mark.parametrize(("value", "text"), [("a", "a"), (None, ""), (WrittenNumber("1.10"), "1.10"), (True, "true")])
def test_any_json_value_has_a_text(value, text):
    assert as_text(value) == text


@pytest.mark.parametrize(
    ("item", "text"),
    [({"page_content": "a", "id": 1}, "a"), ({"node": {"text": "a"}}, "a"), ({"text": 1}, '{"text": 1}'), ("a", "a")],
)
def test_a_passage_is_taken_out_of_its_wrapper(item, text):
    assert passage_text(item) == text


@pytest.mark.parametrize("cell", [' ["a", "b"]', "['a', 'b']", ["a", "b"]])
def test_a_list_of_texts_gives_several_answers(cell):
    assert listed_answers(cell) == ["a", "b"]


@pytest.mark.parametrize("cell", ["a", "[1, 2]", '["a", " "]', "[a]", None])
def test_any_other_cell_lists_no_answers(cell):
    assert listed_answers(cell) == []


def test_mapping_text_keeps_the_structure_and_the_keys():
    assert map_text({"k": ("a", ["b", 1])}, str.upper) == {"k": ("A", ["B", 1])}


@pytest.mark.parametrize(("keys_too", "texts"), [(False, ["a", "b"]), (True, ["k", "a", "b"])])
def test_keys_count_as_texts_only_when_asked_for(keys_too, texts):
    assert texts_in({"k": ["a", 1, ("b",)]}, keys_too=keys_too) == texts


def test_json_may_hold_a_raw_line_break():
    assert json_document('{"a": "b\nc"}') == {"a": "b\nc"}


def test_broken_json_is_refused():
    with pytest.raises(InvalidInput, match="not valid JSON"):
        json_document("{")


def test_json_may_be_nested_up_to_the_limit():
    assert json.dumps(json_document(nested_lists(MAX_JSON_DEPTH))) == nested_lists(MAX_JSON_DEPTH)


@pytest.mark.parametrize("depth", [MAX_JSON_DEPTH + 1, BEYOND_THE_PARSER])
def test_a_document_that_is_nested_too_deeply_is_refused(depth):
    with pytest.raises(InvalidInput, match="nested more than 100 levels"):
        json_document(nested_lists(depth))


@pytest.mark.parametrize("depth", [MAX_JSON_DEPTH + 1, BEYOND_THE_PARSER])
def test_a_cell_that_is_nested_too_deeply_is_refused(depth):
    with pytest.raises(InvalidInput, match="nested more than 100 levels"):
        from_cell("metadata", nested_lists(depth))
