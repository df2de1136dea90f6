import asyncio
import multiprocessing
import time
from dataclasses import replace

import pytest

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation, Score
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.environment import log_path
from evaldesk.metrics.registry import scorer_for
from evaldesk.metrics.scorer import Scorer
from evaldesk.runner.rule_scoring import RuleScoring
from evaldesk.secrets.vault import Vault
from tests.support.building import dataset_with, evaluate, wait_for


def test_while_calls_are_timed_scoring_happens_in_a_process_that_ends_with_the_run(workspace, server, monkeypatch):
    monkeypatch.setattr(Scorer, "score", lambda *arguments, **named: pytest.fail("scored beside the calls"))
    dataset_id = dataset_with(workspace, [(f"Lisbon {n}", "Lisbon") for n in range(50)])
    run = evaluate(workspace, dataset_id, metrics=["answer_match", "chrf"], connection={"url": server.url}).run
    assert run.passed == 50
    wait_for(lambda: not multiprocessing.active_children())


def test_a_scoring_process_that_dies_costs_only_its_batch():
    async def score_twice():
        rules = RuleScoring([scorer_for(MetricSpec(kind="token_f1"))], is_timed=True, is_apart=True)
        first = asyncio.ensure_future(rules.score([0], Generation("a"), Content("q", "a")))
        await asyncio.sleep(0)
        for child in multiprocessing.active_children():
            child.kill()
        scores = [*await first, *await rules.score([0], Generation("a"), Content("q", "a"))]
        rules.close()
        return [score.state for score in scores]

    assert asyncio.run(score_twice()) == ["error", "scored"]


@pytest.mark.parametrize(("process_seconds", "is_sleep"), [(0, True), (5, False)])
def test_a_gap_spent_working_is_not_taken_for_sleep(monkeypatch, process_seconds, is_sleep):
    async def after_a_gap():
        calls, started = CallSession(Vault()), time.time()
        watch = asyncio.create_task(calls.state.sleep_watch.keep_watch())
        await asyncio.sleep(0)
        worked = time.process_time()
        monkeypatch.setattr(time, "time", lambda: started + 5)
        monkeypatch.setattr(time, "process_time", lambda: worked + process_seconds)
        watch.cancel()
        return calls.state.sleep_watch.slept_since(started)

    assert asyncio.run(after_a_gap()) is is_sleep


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
