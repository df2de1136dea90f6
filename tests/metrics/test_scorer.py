from dataclasses import replace

import pytest

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation, Score
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.environment import log_path
from evaldesk.metrics.registry import scorer_for
from tests.metrics.scoring import score


def test_a_strict_metric_gives_no_partial_credit():
    assert score("token_f1", "the cat sat", "The cat", strict=True).value == 0


@pytest.mark.parametrize("value", [3.7, -1, float("nan")])
def test_a_score_outside_0_to_1_is_an_error(value):
    scorer = scorer_for(MetricSpec(kind="length"))
    broken = replace(scorer, metric=replace(scorer.metric, score=lambda attempt, settings: Score.of(value)))
    assert broken.score(Generation("a"), Content("q")).state == "error"


def test_a_scorers_exception_is_logged_once():
    scorer = scorer_for(MetricSpec(kind="length"))
    broken = replace(scorer, metric=replace(scorer.metric, score=lambda attempt, settings: 1 / 0))
    assert [broken.score(Generation("a"), Content("q")).state for _ in range(2)] == ["error", "error"]
    assert log_path().read_text("utf-8").count("Unexpected error") == 1
