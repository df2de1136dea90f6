from math import log

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.metrics.registry import scorer_for
from evaldesk.services.workspace.settings import clear_judge_cache
from tests.metrics.scoring import rating
from tests.support.app_server import chat_reply
from tests.support.building import dataset_with, evaluate
from tests.support.judge import approving, model_at, prompt_of


def test_the_rubric_sets_the_scale(judge):
    assert judge("g_eval", rating(4), steps=["s"], rubric=["1-2: poor", "3-5: good"]).value == 0.75


def test_a_strict_rating_is_zero_or_one(judge):
    assert judge("g_eval", rating(1), steps=["s"], strict=True).value == 1


def test_the_rating_is_weighted_by_its_probabilities(judge):
    probabilities = {"8": 0.6, " 6": 0.2, "99": 0.1, "x": 0.095, "0": 0.005}
    top_logprobs = [{"token": token, "logprob": log(probability)} for token, probability in probabilities.items()]
    reply = rating(8)
    reply["choices"][0]["logprobs"] = {"content": [{"token": "8", "top_logprobs": top_logprobs}, {"token": "}"}]}
    assert judge("g_eval", reply).value == pytest.approx((8 * 0.6 + 6 * 0.2) / 0.8 / 10)


def test_the_steps_are_derived_once_and_kept_past_the_cache(workspace, server):
    server.answer = approving
    dataset_id = dataset_with(workspace, [(f"q{number}", "a", "a") for number in range(5)])
    metrics = [{"kind": "g_eval", "criteria": "Polite"}]
    for calls in (6, 5):
        run = evaluate(workspace, dataset_id, metrics=metrics, judge=model_at(server), cache=False).run
        assert run.passed == 5
        assert run.scoring_calls == calls
        clear_judge_cache(workspace)
    assert "1. some words" in prompt_of(server.requests[-1])


def test_nothing_is_rated_if_the_judge_writes_no_steps(judge):
    score = judge("g_eval", chat_reply('{"steps": []}'), criteria="Polite")
    assert score.state == "error"
    assert "wrote no steps" in score.reason


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Give criteria or steps"),
        ({"criteria": "c", "rubric": ["poor"]}, "Write each band"),
        ({"criteria": "c", "rubric": ["0-5: poor", "5-9: good"]}, "must not overlap"),
        ({"criteria": "c", "rubric": ["5-0: poor"]}, "must not overlap"),
        ({"criteria": "c", "rubric": [{"score_range": [3, 3], "expected_outcome": "x"}]}, "more than one score"),
    ],
)
def test_settings_that_cannot_be_rated_by_are_refused(settings, message):
    with pytest.raises(InvalidInput, match=message):
        scorer_for(MetricSpec(kind="g_eval", **settings))
