import pytest

from evaldesk.domain.case_fields import MAX_FIELD_LENGTH
from evaldesk.domain.cases import Content, field_label, is_field_key, is_shown, length_limit, make_content
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.tool_calls import NO_CALLS

SPACES = [" ", "\t\r\n", "\u00a0", "\u3000", "\u2003", "\u2028"]
CHARACTERS = ["a", "한", "😀"]
FULL_CASE = make_content({"input": "q", "expected_output": "a", "tags": ["x"], "custom.Level": "1"})


@pytest.mark.parametrize("space", SPACES)
def test_the_question_is_trimmed_of_unicode_whitespace_and_the_reference_is_not(space):
    content = make_content({"input": f"{space}질문{space}", "expected_output": f"{space}답"})
    assert (content.input, content.expected_output) == ("질문", f"{space}답")


@pytest.mark.parametrize("space", SPACES)
def test_a_question_of_whitespace_is_empty(space):
    with pytest.raises(InvalidInput, match="empty"):
        make_content({"input": space})


@pytest.mark.parametrize("character", CHARACTERS)
def test_limits_count_code_points_after_trimming(character):
    content = make_content({"input": f" {character * 50_000} ", "expected_output": character * 100_000})
    assert (len(content.input), len(content.expected_output)) == (50_000, 100_000)


@pytest.mark.parametrize("character", CHARACTERS)
@pytest.mark.parametrize(("key", "limit"), [("input", 50_000), ("expected_output", 100_000)])
def test_one_character_over_the_limit_is_refused(key, limit, character):
    with pytest.raises(InvalidInput, match=f"{limit + 1:,} characters; the limit is {limit:,}"):
        make_content({"input": "q", key: character * (limit + 1)})


@pytest.mark.parametrize("fields", [{"input": "a\0"}, {"comments": "\ud800"}, {"context": ["\udfff"]}])
def test_text_that_a_database_cannot_hold_is_refused(fields):
    with pytest.raises(InvalidInput, match="NUL or a broken"):
        make_content({"input": "q"} | fields)


@pytest.mark.parametrize("key", ["answer", "custom.", "custom.a\0"])
def test_an_unknown_field_is_refused(key):
    with pytest.raises(InvalidInput, match="has no field"):
        make_content({"input": "q", key: "a"})


def test_metadata_must_be_an_object():
    with pytest.raises(InvalidInput, match="must be a JSON object"):
        make_content({"input": "q", "metadata": ["a"]})


@pytest.mark.parametrize("call", ["search", {}, {"name": 1}, {"name": " "}])
def test_a_tool_call_needs_a_name(call):
    with pytest.raises(InvalidInput, match="Each entry of Expected tools needs a name"):
        make_content({"input": "q", "expected_tools": [{"name": "book"}, call]})


@pytest.mark.parametrize(
    ("key", "given", "stored"),
    [
        ("tags", [" a ", "a", "", "A"], ("a", "A")),
        ("accepted_outputs", [" a", " ", " a"], (" a", " a")),
        ("context", ["a", ""], ("a", "")),
        ("expected_tools", [{"name": "search"}], ({"name": "search"},)),
        ("expected_tools", NO_CALLS, NO_CALLS),
        ("metadata", {"k": 1}, {"k": 1}),
    ],
)
def test_a_structured_field_is_tidied_by_its_shape(key, given, stored):
    assert make_content({"input": "q", key: given}).field(key) == stored


@pytest.mark.parametrize(
    ("changes", "changed"),
    [
        ({}, FULL_CASE),
        ({"expected_output": ""}, FULL_CASE._replace(expected_output="")),
        ({"custom.Level": ""}, FULL_CASE._replace(custom={})),
    ],
)
def test_with_fields_changes_only_those_given(changes, changed):
    assert FULL_CASE.with_fields(changes) == changed


def test_the_filled_fields_leave_out_the_empty_ones():
    assert FULL_CASE.filled_fields() == {"input": "q", "expected_output": "a", "tags": ("x",), "custom.Level": "1"}


def test_a_custom_column_that_a_case_lacks_is_empty():
    assert Content("q").field("custom.Level") == ""


@pytest.mark.parametrize(("key", "label"), [("input", "Question"), ("custom.input", "input")])
def test_a_custom_column_is_labelled_with_its_name(key, label):
    assert field_label(key) == label


@pytest.mark.parametrize(("key", "is_key"), [("tags", True), ("custom.a", True), ("custom.", False), ("custom", False)])
def test_a_field_key_is_in_the_table_or_names_a_custom_column(key, is_key):
    assert is_field_key(key) is is_key


@pytest.mark.parametrize(("key", "limit"), [("input", 50_000), ("custom.a", MAX_FIELD_LENGTH)])
def test_a_field_has_its_own_limit_or_the_general_one(key, limit):
    assert length_limit(key) == limit


@pytest.mark.parametrize(("key", "shown"), [("tags", True), ("custom.a", True), ("reference_form", False)])
def test_only_internal_fields_are_hidden(key, shown):
    assert is_shown(key) is shown
