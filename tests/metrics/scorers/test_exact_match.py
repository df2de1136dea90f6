import unicodedata

import pytest

from tests.metrics.scoring import score


@pytest.mark.parametrize(
    ("output", "reference"), [(" Seoul\n", "Seoul"), (unicodedata.normalize("NFD", "서울"), "서울"), ("a\nb", "a\r\nb")]
)
def test_outer_spaces_normal_forms_and_line_ends_make_no_difference(output, reference):
    assert score("exact_match", output, reference).value == 1


def test_case_makes_a_difference():
    assert score("exact_match", "seoul", "Seoul").value == 0


def test_punctuation_and_spaces_can_be_ignored():
    assert score("exact_match", "환불 됩니다!", "환불됩니다.", ignore_punctuation=True, ignore_spaces=True).value == 1


def test_the_sign_and_point_of_a_number_are_no_punctuation():
    assert score("exact_match", "-1.5", "15", ignore_punctuation=True).value == 0
