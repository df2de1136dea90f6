"""What surrounds every metric: its entry in a spec, the output that it is given, and the verdict from its score."""

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.outcomes import Score, Verdict, verdict_for
from evaldesk.domain.text.reasoning import split_reasoning
from tests.metrics.scoring import score


def test_a_misspelled_setting_gets_a_suggestion():
    with pytest.raises(InvalidInput, match="Did you mean “threshold”"):
        score("contains", "a", "a", treshold=1)


def test_an_unknown_kind_lists_the_known_ones():
    with pytest.raises(InvalidInput, match=r"Known kinds: .*exact_match"):
        score("exactmatch", "a", "a")


def test_a_strict_metric_gives_no_partial_credit():
    assert score("token_f1", "the cat sat", "The cat", strict=True).value == 0


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Hmm.</think>No", "No"),
        ("<think>Cut off", ""),
        ("Wrap it in <think> and </think>.", "Wrap it in <think> and </think>."),
    ],
)
def test_only_leading_reasoning_is_split_off(text, rest):
    assert split_reasoning(text)[0] == rest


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
