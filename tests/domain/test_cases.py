import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.cases import make_content
from evaldesk.domain.cells import from_cell, to_cell
from evaldesk.domain.errors import InvalidInput


@pytest.mark.parametrize("space", [" ", "\t\r\n", "\u00a0", "\u3000", "\u2003", "\u2028"])
def test_the_question_is_trimmed_of_unicode_whitespace_and_the_reference_is_not(space):
    content = make_content({"input": f"{space}질문{space}", "expected_output": f"{space}답"})
    assert content[:2] == ("질문", f"{space}답")
    with pytest.raises(InvalidInput, match="empty"):
        make_content({"input": space})


@pytest.mark.parametrize("character", ["a", "한", "😀"])
def test_limits_count_code_points_after_trimming(character):
    content = make_content({"input": f" {character * 50_000} ", "expected_output": character * 100_000})
    assert (len(content.input), len(content.expected_output)) == (50_000, 100_000)
    with pytest.raises(InvalidInput, match="50,001 characters; the limit is 50,000"):
        make_content({"input": character * 50_001})
    with pytest.raises(InvalidInput, match="100,001 characters; the limit is 100,000"):
        make_content({"input": "q", "expected_output": character * 100_001})


@pytest.mark.parametrize("fields", [{"input": "a\0"}, {"comments": "\ud800"}, {"context": ["\udfff"]}])
def test_text_that_a_database_cannot_hold_is_refused(fields):
    with pytest.raises(InvalidInput, match="NUL or a broken"):
        make_content({"input": "q"} | fields)


def test_with_fields_changes_only_those_given():
    content = make_content({"input": "q", "expected_output": "a", "tags": ["x"], "custom.Level": "1"})
    assert content.with_fields({}) == content
    assert content.with_fields({"expected_output": ""}) == content._replace(expected_output="")
    assert content.with_fields({"custom.Level": ""}).custom == {}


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
        ("tools_called", "search, book", ({"name": "search"}, {"name": "book"})),
        ("metadata", "{'k': None}", {"k": None}),
    ],
)
def test_cells_as_people_write_them(key, cell, value):
    assert from_cell(key, cell) == value
