import pytest

from tests.metrics.scoring import matched


@pytest.mark.parametrize(
    ("reference", "output"),
    [
        ("Jane Mary Austen", "It is by Austen."),
        ("David Brown", "It is by Dave Brown."),
        ("World Health Organization", "The WHO did."),
    ],
)
def test_a_surname_or_an_acronym_is_enough(reference, output):
    result = matched("Who wrote it?", reference, output)
    assert result.startswith("PASSED")


@pytest.mark.parametrize(
    ("reference", "output"),
    [("South Korea", "It is North Korea."), ("iOS 16", "It is Android 16."), ("체크 카드", "신용 카드입니다.")],
)
def test_a_namesake_fails(reference, output):
    result = matched("Which one is it?", reference, output)
    assert result.startswith("NOT_FOUND: The reference says")


def test_another_ordinary_word_may_be_a_synonym():
    result = matched("Which one is it?", "premium plan", "It is the basic plan.")
    assert result.startswith("UNSURE")


@pytest.mark.parametrize(
    ("reference", "output"),
    [
        ("red and green", "It is red."),
        ("Warburton River", "It is a river."),
        ("Apollo 11", "It is Apollo."),
        ("Apollo 11", "It is number 11."),
        ("청년 적금", "적금입니다."),
    ],
)
def test_part_of_the_answer_is_unsure(reference, output):
    result = matched("Which is it?", reference, output)
    assert result.startswith("UNSURE: The output gives only part")


def test_less_than_half_of_the_words_fail():
    result = matched("What is it?", "cold fresh water", "It is water.")
    assert result.startswith("NOT_FOUND")


def test_each_entry_of_a_list_must_be_meant():
    result = matched("Which colours?", "red and green", "It is green, and not red.")
    assert result.startswith("CONTRADICTED")


@pytest.mark.parametrize(("output", "expected"), [("A is right.", "PASSED"), ("A good choice is B.", "NOT_FOUND")])
def test_the_article_a_is_not_the_option_a(output, expected):
    result = matched("Which option?", "A", output)
    assert result.startswith(expected)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("It is Venus.", "PASSED"),
        ("Venus is larger than Mars.", "PASSED"),
        ("Mars is larger than Venus.", "CONTRADICTED"),
        ("Mars is smaller than Venus.", "UNSURE"),
    ],
)
def test_naming_an_option_of_the_question_is_not_always_choosing_it(output, expected):
    result = matched("Which is larger, Mars or Venus?", "Venus", output)
    assert result.startswith(expected)


@pytest.mark.parametrize(("question", "expected"), [("When did it open?", "PASSED"), ("When is it due?", "UNSURE")])
def test_a_year_answers_only_when_something_happened(question, expected):
    result = matched(question, "May 5, 1998", "In 1998.")
    assert result.startswith(expected)


def test_another_quantity_contradicts():
    result = matched("How long is the return window?", "14 days", "It is 30 days.")
    assert result.startswith("CONTRADICTED: The reference says 14 days; the output says 30 days.")
