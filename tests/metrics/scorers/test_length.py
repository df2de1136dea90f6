import unicodedata

import pytest

from evaldesk.domain.errors import InvalidInput
from tests.metrics.scoring import score


def test_a_korean_syllable_is_one_character_in_either_normal_form():
    assert score("length", unicodedata.normalize("NFD", "서울"), maximum=2).value == 1


@pytest.mark.parametrize(("output", "value"), [("a b", 1), ("a b c", 0)])
def test_length_can_be_counted_in_words(output, value):
    assert score("length", output, maximum=2, unit="words").value == value


def test_a_minimum_above_the_maximum_is_refused():
    with pytest.raises(InvalidInput, match="above the maximum"):
        score("length", "a", minimum=3, maximum=2)
