import pytest

from evaldesk.domain.case_fields import LIST_FORM
from evaldesk.domain.cases import Content
from evaldesk.domain.references import reference_list, references_of


@pytest.mark.parametrize(
    ("reference", "answers"), [("a", ["a", "other"]), ('["a", "b"]', ["a", "b", "other"]), (" ", ["other"])]
)
def test_the_right_answers_are_the_reference_and_then_the_others(reference, answers):
    assert references_of(Content("q", reference, accepted_outputs=("other",))) == answers


@pytest.mark.parametrize(
    "case", [Content("q", "a", accepted_outputs=("b",), reference_form=LIST_FORM), Content("q", '["a", "b"]')]
)
def test_a_reference_that_came_as_a_list_is_given_whole(case):
    assert reference_list(case) == ["a", "b"]


def test_other_right_answers_do_not_make_a_reference_a_list():
    assert reference_list(Content("q", "a", accepted_outputs=("b",))) == []
