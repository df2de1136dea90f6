import pytest

from evaldesk.domain.cases import Content
from evaldesk.domain.spec.eval_spec import AutoChoice
from evaldesk.metrics.auto import auto_metrics, choose_for, explanation


@pytest.mark.parametrize(
    ("references", "kind"),
    [
        (["", " "], "none"),
        (["12", "$1,200.50", "So it is\n#### 7"], "numbers"),
        (["1999", "2004"], "short"),
        (["A", "(B)", "③"], "labels"),
        (["spam", "ham"] * 3, "labels"),
        (["yes", "no"] * 3, "short"),
        ([str(number) for number in range(11)] * 3, "numbers"),
        (['{"a": 1}', "[1, 2]"], "json"),
        (['["Lisbon", "Lisboa"]'], "short"),
        (["Lisbon", "14 days"], "short"),
        (["Lisbon", "You can return any item within two weeks."], "prose"),
    ],
)
def test_the_kind_of_reference_is_recognized(references, kind):
    assert choose_for([Content("q", reference) for reference in references]).references == kind


def test_lists_are_json_where_the_outputs_are_lists_too():
    assert choose_for([Content("q", '["a", "b"]', actual_output='["a"]')]).references == "json"


def test_one_case_with_passages_or_tools_is_enough():
    cases = [Content("q"), Content("q", retrieval_context=["p"]), Content("q", expected_tools=[{"name": "f"}])]
    assert choose_for(cases) == AutoChoice(references="none", passages=True, tools=True)


@pytest.mark.parametrize(
    ("found", "has_judge", "kinds", "sentence"),
    [
        ({"references": "numbers"}, True, ["numeric_match"], "The references are numbers"),
        ({"references": "none"}, False, ["length", "personal_data"], "no references and no judge"),
        ({"references": "none"}, True, ["answer_relevancy"], "the judge checks only"),
        ({"references": "none", "tools": True}, True, ["tool_correctness"], "expect tool calls"),
        ({"references": "short", "passages": True}, True, ["answer_match", "faithfulness"], "The judge also checks"),
        ({"references": "short", "passages": True}, False, ["answer_match"], "With a judge"),
    ],
)
def test_the_metrics_and_their_explanation_suit_what_was_found(found, has_judge, kinds, sentence):
    choice = AutoChoice(**found)
    assert [metric["kind"] for metric in auto_metrics(choice, has_judge=has_judge)] == kinds
    assert sentence in explanation(choice, has_judge=has_judge)
