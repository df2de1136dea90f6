import pytest

from evaldesk.analysis.duplicates import DuplicateFinder
from evaldesk.domain.cases import Content
from evaldesk.domain.findings import FindingKind

QUESTION = "How long does a refund take to arrive?"


def pairs_in(*contents):
    """Each finding as its kind, its case and the earlier case. Cases are numbered from 1."""
    finder = DuplicateFinder()
    for case_id, content in enumerate(contents, start=1):
        finder.add(case_id, content)
    return [(finding.kind, finding.case_id, finding.other_case_id) for finding in finder.findings()]


def test_every_repeat_is_reported_against_the_first_case():
    assert pairs_in(*[Content("q", "a")] * 3) == [(FindingKind.DUPLICATE, 2, 1), (FindingKind.DUPLICATE, 3, 1)]


def test_the_unicode_form_and_space_around_the_reference_make_no_difference():
    assert pairs_in(Content("한", "a"), Content("\u1112\u1161\u11ab", " a\n")) == [(FindingKind.DUPLICATE, 2, 1)]


def test_one_question_with_two_references_is_a_conflict():
    assert pairs_in(Content("q", "a"), Content("q", "b")) == [(FindingKind.CONFLICT, 2, 1)]


@pytest.mark.parametrize("references", [("a", ""), ("", "a")])
def test_a_missing_reference_conflicts_with_nothing(references):
    assert pairs_in(*(Content("q", reference) for reference in references)) == [(FindingKind.DUPLICATE, 2, 1)]


def test_one_question_about_different_passages_is_no_repeat():
    assert pairs_in(Content("q", "a", context=("one",)), Content("q", "a", context=("two",))) == []


def test_letter_case_spacing_and_punctuation_make_a_near_duplicate():
    assert pairs_in(Content("Is it free?", "a"), Content("is it  FREE.", "b")) == [(FindingKind.NEAR_DUPLICATE, 2, 1)]


@pytest.mark.parametrize("questions", [("2+2", "2-2"), ("1.5", "15"), ("?", "!")])
def test_signs_that_carry_meaning_keep_questions_apart(questions):
    assert pairs_in(*(Content(question, "a") for question in questions)) == []


@pytest.mark.parametrize("mistyped", [QUESTION.replace("How", "Hwo"), QUESTION.replace("arrive", "arive")])
def test_a_typo_makes_one_near_duplicate(mistyped):
    assert pairs_in(Content(QUESTION, "a"), Content(mistyped, "a")) == [(FindingKind.NEAR_DUPLICATE, 2, 1)]


def test_a_typo_in_the_first_letter_is_found_among_many_questions():
    between = [Content(letter * 30, "a") for letter in "ijklm"]
    found = pairs_in(Content(QUESTION, "a"), *between, Content(QUESTION.replace("How", "Now"), "a"))
    assert found == [(FindingKind.NEAR_DUPLICATE, 7, 1)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(Content(f"{QUESTION} 1", "a"), Content(f"{QUESTION} 2", "a"), id="other numbers"),
        pytest.param(Content(QUESTION, "a"), Content(f"{QUESTION}x", "b"), id="other reference"),
        pytest.param(Content(QUESTION), Content(f"{QUESTION}x"), id="no reference"),
        pytest.param(Content(QUESTION, "a"), Content(f"{QUESTION}xx", "a"), id="too many typos"),
        pytest.param(Content("Is it a cat?", "a"), Content("Is it a car?", "a"), id="too short"),
    ],
)
def test_a_small_difference_is_not_always_a_typo(first, second):
    assert pairs_in(first, second) == []
