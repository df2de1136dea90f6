import pytest

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import (
    CaseResult,
    Generation,
    Score,
    ScoreState,
    Verdict,
    cleaned,
    mean_score,
    verdict_for,
)
from evaldesk.domain.tool_calls import NO_CALLS

PASS, FAIL = Score.of(1), Score.of(0)
UNSURE, ERROR, NOT_APPLICABLE = Score.unsure("?"), Score.error("!"), Score.not_applicable("-")


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ([PASS, ERROR, FAIL], Verdict.FAILED),
        ([PASS, UNSURE, ERROR], Verdict.ERRORED),
        ([PASS, UNSURE], Verdict.UNSURE),
        ([PASS, NOT_APPLICABLE], Verdict.PASSED),
        ([NOT_APPLICABLE], Verdict.UNSCORED),
    ],
)
def test_the_gravest_of_the_deciding_scores_is_the_verdict(scores, verdict):
    assert verdict_for(dict(enumerate(scores)), dict.fromkeys(range(len(scores)), 0.5)) is verdict


def test_a_metric_that_only_informs_fails_no_case():
    assert verdict_for({0: PASS, 1: FAIL}, {0: 0.5}) is Verdict.PASSED


@pytest.mark.parametrize(
    ("scores", "state", "value"),
    [
        ([Score.of(0.7)] * 3, ScoreState.SCORED, 0.7),
        ([PASS, ERROR], ScoreState.ERROR, None),
        ([PASS, UNSURE], ScoreState.UNSURE, None),
        ([FAIL, UNSURE], ScoreState.SCORED, 0),
        ([NOT_APPLICABLE] * 2, ScoreState.NOT_APPLICABLE, None),
    ],
)
def test_the_mean_of_repeats_hides_no_error_and_no_unsure_score(scores, state, value):
    mean = mean_score(scores, threshold=0.7)
    assert (mean.state, mean.value) == (state, value)


def test_a_case_passes_only_if_every_repeat_does():
    result = CaseResult.of([Verdict.PASSED, Verdict.FAILED, Verdict.PASSED], has_error=False)
    assert (result.verdict, result.passed_repeats, result.failed_repeats) == (Verdict.FAILED, 2, 1)


@pytest.mark.parametrize(
    ("generation", "is_unpriced"),
    [
        (Generation("a"), True),
        (Generation("a", cost=0), False),
        (Generation(None, error="refused"), False),
        (Generation(None, error="cut off", input_tokens=9), True),
    ],
)
def test_only_a_call_that_used_something_can_lack_a_cost(generation, is_unpriced):
    assert generation.is_unpriced is is_unpriced


def test_an_apps_empty_list_of_tool_calls_says_that_it_called_none():
    supplied = Generation("a", fields={"tools_called": []}).supplied_to(Content("q", tools_called=[{"name": "t"}]))
    assert supplied.tools_called is NO_CALLS


def test_cleaning_reaches_every_text_of_a_generation():
    generation = Generation("key\0", "key", reasoning="key", fields={"metadata": {"key": ["key"]}})
    assert "key" not in repr(cleaned(generation, lambda text: text.replace("key", "*")))
