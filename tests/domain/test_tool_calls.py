import operator

import pytest

from evaldesk.domain.tool_calls import NO_CALLS, NoCalls, arguments_of, is_tool_call, tool_call


def test_no_calls_counts_as_supplied_although_it_is_empty():
    assert (bool(NO_CALLS), list(NO_CALLS)) == (True, [])


@pytest.mark.parametrize(("other", "is_equal"), [(NoCalls(), True), ((), False)])
def test_no_calls_equals_itself_but_not_a_blank_field(other, is_equal):
    assert operator.eq(NO_CALLS, other) is is_equal
    assert operator.ne(NO_CALLS, other) is not is_equal


@pytest.mark.parametrize("given", ["search", {"type": "function"}, {"type": "text", "name": "search"}])
def test_names_and_call_blocks_are_calls(given):
    assert is_tool_call(given)


@pytest.mark.parametrize("kind", ["text", "thinking"])
def test_text_and_thinking_blocks_are_not_calls(kind):
    assert not is_tool_call({"type": kind})


@pytest.mark.parametrize(
    ("given", "call"),
    [
        ("search", {"name": "search"}),
        ({"function": {"name": "search", "arguments": '{"q": 1}'}}, {"name": "search", "input_parameters": {"q": 1}}),
        ({"name": "search", "input": {"q": 1}}, {"name": "search", "input": {"q": 1}}),
    ],
)
def test_a_call_gets_its_name_at_the_top(given, call):
    assert tool_call(given) == call


def test_a_value_that_is_no_call_is_left_for_the_check_to_refuse():
    assert tool_call(3) == 3


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        ({"args": {"q": 1}}, {"q": 1}),
        ({"input_parameters": None, "arguments": '{"q": 1}'}, {"q": 1}),
        ({"arguments": "{broken"}, "{broken"),
        ({"name": "search"}, None),
    ],
)
def test_arguments_are_found_under_any_usual_key(call, arguments):
    assert arguments_of(call) == arguments
