import pytest

from evaldesk.domain.datasets import CaseFilter
from evaldesk.domain.errors import NotFound
from evaldesk.services.datasets.cases import case_ids, parse_case_id
from tests.support.building import cases_of, dataset_with


@pytest.fixture
def listed(workspace):
    """Gives the numbers of the cases that a filter keeps, out of three."""
    rows = [
        {"input": "b 100%", "tags": ["ko"], "custom.Level": "10"},
        {"input": "A_é", "tags": ["KO", "korean"], "custom.Level": "9"},
        {"input": "c \u1112\u1161\u11ab", "context": ['say "hi"']},
    ]
    dataset_id = dataset_with(workspace, rows)
    order = {case.id: case.case_order for case in cases_of(workspace, dataset_id)}
    return lambda **wanted: [order[case_id] for case_id in case_ids(workspace, dataset_id, CaseFilter(**wanted))]


def test_a_search_is_literal_but_for_letter_case_and_unicode_form(listed):
    expected = {"%": [0], "a_É": [1], "한": [2], '"hi"': [2], "Level": [], "' OR 1": []}
    assert {text: listed(search=text) for text in expected} == expected


def test_a_tag_must_match_exactly(listed):
    assert listed(tag="ko") == [0]


def test_cases_are_sorted_by_text_by_number_or_in_reverse(listed):
    assert listed(sort_by="input") == [1, 0, 2]
    assert listed(sort_by="custom.Level") == [1, 0, 2]
    assert listed(descending=True) == [2, 1, 0]


@pytest.mark.parametrize("text", ["", "-1", "1.0", "9" * 19])
def test_text_that_is_no_id_names_no_case(text):
    with pytest.raises(NotFound, match="no case with the id"):
        parse_case_id(text)
