import pytest

from tests.metrics.scoring import score


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("First 3, so $1,234.50.", "#### 1234.5"),
        ("15,000원입니다", "1만 5천 원"),
        ("1억 2천3백만 4500원", "123,004,500"),
        ("1.5만 명", "15000"),
        ("3만 5만", "50000"),
        ("제3조", "3"),
        ("2024년 1월 5일", "2024-01-05"),
        ("It is 1.2% for 3 years.", "1.2%"),
        ("3 to 5 days", "3-5 days"),
    ],
)
def test_the_same_final_number_passes_however_it_is_written(output, reference):
    assert score("numeric_match", output, reference).value == 1


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("It is -5", "5"),
        ("5천 원", "5만 원"),
        ("3/2", "1/2"),
        ("1999-12-05", "2024-01-05"),
        ("no idea", "5"),
        ("9007199254740993", "9007199254740992"),
        ("3 to 5 days", "5 days"),
        ("2 + 3 = 5, and 5 + 1 = 6", "5"),
    ],
)
def test_another_final_number_or_none_fails(output, reference):
    assert score("numeric_match", output, reference).value == 0


@pytest.mark.parametrize("output", ["It is not 5.", "It is 5, see page 9.", "I don't know. See page 5."])
def test_a_number_that_may_not_be_the_answer_is_unsure(output):
    assert score("numeric_match", output, "5").state == "unsure"


def test_a_tolerance_allows_a_difference():
    assert score("numeric_match", "3.1", "3", tolerance=0.1).value == 1


@pytest.mark.parametrize(("output", "value"), [("101", 1), ("102", 0)])
def test_a_relative_tolerance_is_a_share_of_the_reference(output, value):
    assert score("numeric_match", output, "100", relative_tolerance=0.01).value == value


@pytest.mark.parametrize(("question", "value"), [("How many days?", 1), ("How long?", 0)])
def test_a_bare_reference_takes_the_unit_that_the_question_asks_in(question, value):
    assert score("numeric_match", "Two weeks.", "14", question).value == value
