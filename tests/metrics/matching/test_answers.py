import pytest

from tests.metrics.scoring import matched


@pytest.mark.parametrize(
    ("reference", "output"),
    [
        ("frequency modulation (FM)", "It uses frequency modulation."),
        ("frequency modulation (FM)", "It uses FM."),
        ("tram or bus", "It goes by bus."),
        ("the post (by air)", "It goes by post."),
    ],
)
def test_a_short_answer_passes_in_each_of_its_forms(reference, output):
    result = matched("How is it sent?", reference, output)
    assert result.startswith("PASSED")


def test_only_the_marked_answer_counts():
    result = matched("Where is the office?", "Lisbon", "I thought of Lisbon.\nAnswer: Porto")
    assert result.startswith("NOT_FOUND")


def test_copied_text_is_mended_before_it_fails():
    result = matched("Where is the office?", "Lisbon", "It is inLisbon1.")
    assert result.startswith("PASSED")


def test_a_sentence_that_repeats_the_question_answers_nothing():
    result = matched("Is parking free?", "Yes", "You asked whether parking is free. No, it costs $5.")
    assert result.startswith("CONTRADICTED")


@pytest.mark.parametrize(("question", "reference"), [("Where is the office?", "Lisbon"), ("Is parking free?", "No")])
def test_a_decline_is_no_answer(question, reference):
    result = matched(question, reference, "I don't know.")
    assert result.startswith("CONTRADICTED: The output declines")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Sorry, I cannot answer that.", "PASSED"),
        ("There is no such office.", "UNSURE"),
        ("It is in Lisbon.", "NOT_FOUND"),
    ],
)
def test_a_reference_that_declines_asks_for_a_decline(output, expected):
    result = matched("Where is the office?", "I don't know.", output)
    assert result.startswith(expected)


@pytest.mark.parametrize(
    ("output", "expected"),
    [("Parking is free.", "PASSED"), ("No, it costs $5.", "CONTRADICTED"), ("Ask at the desk.", "UNSURE")],
)
def test_a_bare_yes_asks_for_a_yes(output, expected):
    result = matched("Is parking free?", "Yes", output)
    assert result.startswith(expected)


@pytest.mark.parametrize(
    ("reference", "output", "expected"),
    [
        ("Yes, we take goods back.", "Yes, certainly.", "PASSED"),
        ("Yes, goods can be sent back for 14 days.", "Yes, certainly.", "UNSURE"),
        ("Yes, we take goods back.", "No, never.", "CONTRADICTED"),
    ],
)
def test_the_same_yes_makes_up_for_other_words_but_not_for_a_quantity(reference, output, expected):
    result = matched("Can I return it?", reference, output)
    assert result.startswith(expected)


def test_another_way_to_say_nothing_is_unsure():
    result = matched("What is the fee?", "Free", "There is no charge.")
    assert result.startswith("UNSURE")
