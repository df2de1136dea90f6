import pytest

from tests.metrics.scoring import score


def test_the_output_must_hold_the_whole_reference():
    assert score("contains", "환불은 7일 이내입니다", "7일 이내").value == 1
    assert score("contains", "7일", "7일 이내").value == 0


def test_case_can_be_ignored():
    assert score("contains", "SEOUL it is", "Seoul", ignore_case=True).value == 1


def test_a_reference_that_is_all_punctuation_is_not_found_everywhere():
    assert score("contains", "anything", "?!", ignore_punctuation=True).value == 0


@pytest.mark.parametrize(
    ("output", "reference", "value"),
    [
        ("15", "5", 0),
        ("5.5", "5", 0),
        ("-5", "5", 0),
        ("15 or 5.", "5", 1),
        ("I do Not know", "No", 0),
        ("No.", "No", 1),
        ("불가능합니다", "가능", 0),
        ("환불 가능합니다", "가능", 1),
    ],
)
def test_only_whole_words_and_numbers_count(output, reference, value):
    assert score("contains", output, reference, whole_words=True).value == value


def test_parts_of_words_can_be_allowed():
    assert score("contains", "refundable", "refund", whole_words=False).value == 1
