import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.outcomes import Score, Verdict, verdict_for
from tests.metrics.scoring import score


def test_a_misspelled_setting_gets_a_suggestion():
    with pytest.raises(InvalidInput, match="Did you mean “threshold”"):
        score("contains", "a", "a", treshold=1)


def test_an_unknown_kind_lists_the_known_ones():
    with pytest.raises(InvalidInput, match=r"Known kinds: .*exact_match"):
        score("exactmatch", "a", "a")


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ([Score.of(1), Score.error("x")], Verdict.ERRORED),
        ([Score.of(0), Score.error("x")], Verdict.FAILED),
        ([Score.unsure("x"), Score.error("x")], Verdict.ERRORED),
        ([Score.unsure("x"), Score.of(0)], Verdict.FAILED),
        ([Score.unsure("x"), Score.of(1)], Verdict.UNSURE),
        ([Score.of(1), Score.of(1), Score.of(0)], Verdict.PASSED),
        ([Score.of(0.5), Score.of(0.49)], Verdict.FAILED),
        ([Score.of(0.5), Score.not_applicable("x")], Verdict.PASSED),
        ([Score.not_applicable("x")] * 2, Verdict.UNSCORED),
    ],
)
def test_the_two_deciding_metrics_give_the_verdict(scores, verdict):
    assert verdict_for(dict(enumerate(scores)), {0: 0.5, 1: 0.5}) is verdict
