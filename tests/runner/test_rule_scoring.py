import asyncio
import multiprocessing

import pytest

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.metrics.registry import scorer_for
from evaldesk.metrics.scorer import Scorer
from evaldesk.runner.rule_scoring import RuleScoring
from tests.support.building import dataset_with, evaluate, wait_for


def test_while_calls_are_timed_scoring_happens_in_a_process_that_ends_with_the_run(workspace, server, monkeypatch):
    monkeypatch.setattr(Scorer, "score", lambda *arguments, **named: pytest.fail("scored beside the calls"))
    dataset_id = dataset_with(workspace, [(f"Lisbon {n}", "Lisbon") for n in range(50)])
    run = evaluate(workspace, dataset_id, metrics=["answer_match", "chrf"], connection={"url": server.url}).run
    assert run.passed == 50
    wait_for(lambda: not multiprocessing.active_children())


def test_a_scoring_process_that_dies_costs_only_its_batch():
    async def score_twice():
        rules = RuleScoring([scorer_for(MetricSpec(kind="token_f1"))], is_apart=True)
        first = asyncio.ensure_future(rules.score([0], Generation("a"), Content("q", "a"), is_timed=True))
        await asyncio.sleep(0)
        for child in multiprocessing.active_children():
            child.kill()
        scores = [*await first, *await rules.score([0], Generation("a"), Content("q", "a"), is_timed=True)]
        rules.close()
        return [score.state for score in scores]

    assert asyncio.run(score_twice()) == ["error", "scored"]
