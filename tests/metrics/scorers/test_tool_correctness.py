import pytest

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.tool_calls import NO_CALLS
from tests.metrics.scoring import score_case


def named(*names):
    return [{"name": name} for name in names]


def with_arguments(*arguments):
    return [{"name": "f", "input_parameters": each} for each in arguments]


def value_of(called, expected, **settings):
    case = Content("q", tools_called=called, expected_tools=expected)
    return score_case("tool_correctness", Generation(""), case, **settings).value


@pytest.mark.parametrize(("called", "value"), [(named("a", "a"), 1), (named("a", "z"), 0.5)])
def test_one_call_meets_only_one_expected_call(called, value):
    assert value_of(called, named("a", "a")) == value


def test_calls_out_of_order_lose_their_credit_if_order_counts():
    assert value_of(named("b", "a", "c"), named("a", "b", "c"), order="in_order") == pytest.approx(2 / 3)


@pytest.mark.parametrize(("called", "value"), [(named("a"), 1), (named("b"), 0), (named("a", "b"), 0)])
def test_exact_order_gives_no_partial_credit(called, value):
    assert value_of(called, named("a"), order="exact") == value


def test_arguments_earn_credit_key_by_key():
    assert value_of(with_arguments({"x": 1, "y": {"k": 1, "l": 2}}), with_arguments({"x": 1, "y": {"k": 1}})) == 0.75


def test_true_is_not_one():
    assert value_of(with_arguments({"x": True}), with_arguments({"x": 1})) == 0


def test_calls_are_paired_for_the_most_credit():
    called = with_arguments({"x": 1, "y": 2}, {"x": 9, "y": 9})
    assert value_of(called, with_arguments({"x": 1, "y": 1}, {"x": 1, "y": 2})) == 0.5


def test_other_calls_can_be_allowed():
    assert value_of(named("a", "z"), named("a"), allow_extra_calls=True) == 1


def test_outputs_can_be_compared():
    assert value_of([{"name": "a", "output": 1}], [{"name": "a", "output": 2}], check_output=True) == 0


@pytest.mark.parametrize(("called", "value"), [(NO_CALLS, 1), (named("a"), 0)])
def test_a_case_may_expect_no_call(called, value):
    assert value_of(called, NO_CALLS) == value
