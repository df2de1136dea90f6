import pytest

from evaldesk.domain.errors import InvalidInput
from tests.metrics.scoring import score


def test_the_pattern_may_match_any_part():
    assert score("regex", "값은 500원입니다", pattern=r"\d+원").value == 1


def test_the_pattern_can_be_made_to_match_the_whole_output():
    assert score("regex", "값은 500원입니다", pattern=r"\d+원", whole_output=True).value == 0


def test_a_runaway_pattern_is_an_error_and_not_a_hang():
    assert "more than 1 s" in score("regex", "a" * 60 + "!", pattern="(a|aa)+$").reason


def test_an_invalid_pattern_is_refused():
    with pytest.raises(InvalidInput, match="not a valid regular expression"):
        score("regex", "a", pattern="(")
