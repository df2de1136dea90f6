import unicodedata
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.cases import Content
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.outcomes import Generation, Score, ScoreState, Verdict, verdict_for
from evaldesk.domain.spec import MetricSpec
from evaldesk.metrics.numeric_match import last_number
from evaldesk.metrics.registry import all_metrics, scorer_for


def score(kind, output, reference, **settings):
    return scorer_for(MetricSpec(kind=kind, **settings)).score(Generation(output), Content("q", reference))


@pytest.mark.parametrize(
    ("kind", "output", "reference", "value"),
    [
        ("exact_match", " Seoul\n", "Seoul", 1),
        ("exact_match", "seoul", "Seoul", 0),
        ("exact_match", unicodedata.normalize("NFD", "서울"), "서울", 1),
        ("exact_match", "a\nb", "a\r\nb", 1),
        ("contains", "환불은 7일 이내입니다", "7일 이내", 1),
        ("contains", "7일", "7일 이내", 0),
        ("numeric_match", "First 3, so $1,234.50.", "#### 1234.5", 1),
        ("numeric_match", "It is -5", "5", 0),
        ("numeric_match", "no idea", "5", 0),
        ("numeric_match", "9007199254740993", "9007199254740992", 0),
    ],
)
def test_scores(kind, output, reference, value):
    assert score(kind, output, reference).value == value


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("pages 10-20", "20"),
        ("COVID-19", "19"),
        ("x = −3", "-3"),
        ("답은-3입니다", "-3"),
        ("a loss of -$1,200.", "-1200"),
        ("+7", "7"),
        ("1,2,3", "3"),
        ("about .5", "0.5"),
        ("Done.5", "5"),
        ("1e3", "1000"),
        ("１９,０００원", "19000"),
    ],
)
def test_last_number(text, number):
    assert last_number(text) == Decimal(number)


@given(st.decimals(-(10**15), 10**15, places=3), st.sampled_from(["{:,f}", "{:f}", "12 then {:,f}원.", "({:f})"]))
def test_any_number_is_read_back(number, pattern):
    assert last_number(pattern.format(number)) == number


@pytest.mark.parametrize("kind", all_metrics())
def test_a_blank_reference_is_not_applicable_and_an_empty_output_fails(kind):
    assert score(kind, "5", " ").state is ScoreState.NOT_APPLICABLE
    assert score(kind, None, "5").state is ScoreState.NOT_APPLICABLE
    assert score(kind, " ", "5").value == 0


def test_settings_are_applied_and_checked():
    assert score("contains", "SEOUL it is", "Seoul", ignore_case=True).value == 1
    with pytest.raises(InvalidInput, match="Did you mean “threshold”"):
        score("contains", "a", "a", treshold=1)
    with pytest.raises(InvalidInput, match="Known kinds: contains, exact_match"):
        score("exactmatch", "a", "a")


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ([Score.of(1), Score.error("x")], Verdict.ERRORED),
        ([Score.of(0.5), Score.of(0.49)], Verdict.FAILED),
        ([Score.of(0.5), Score.not_applicable("x")], Verdict.PASSED),
        ([Score.not_applicable("x")] * 2, Verdict.UNSCORED),
    ],
)
def test_verdicts(scores, verdict):
    assert verdict_for(Generation("out"), scores, [0.5, 0.5]) is verdict
