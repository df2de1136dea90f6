"""The spending cap, through whole runs against a real server."""

import time

import pytest

from evaldesk.domain.jobs import JobStatus, PauseCause, SpendingCap
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import resume_run
from evaldesk.services.results.runs import find_run
from evaldesk.services.workspace.jobs import request_end
from tests.support.app_server import Raw
from tests.support.building import echo_set, evaluate
from tests.support.judge import approving, model_at


def capped(workspace, server, cases=30, connection=(), **keys):
    app = {"url": f"{server.url}/app", **dict(connection)}
    return evaluate(workspace, echo_set(workspace, cases), connection=app, **keys).run


def resumed(workspace, run, **options):
    resume_run(workspace, run.id, Observer(), **options)
    return find_run(workspace, run.uuid)


def slow_echo(request, **more):
    time.sleep(0.02)
    return {"output": request.json["input"], **more}


def app_and_judge(request):
    return slow_echo(request) if request.path == "/app" else approving(request)


@pytest.mark.both
def test_a_run_pauses_at_its_cap_on_calls_and_keeps_every_reply(workspace, server):
    server.answer = slow_echo
    run = capped(workspace, server, spending_cap={"calls": 12})
    assert (run.status, run.job.pause_cause) == (JobStatus.PAUSED, PauseCause.CAP_REACHED)
    assert (len(server.requests), run.job.spend.calls, run.done) == (12, 12, 12)


def test_a_cap_that_the_run_just_meets_lets_it_complete(workspace, server):
    assert capped(workspace, server, spending_cap={"calls": 30}).status is JobStatus.COMPLETED


def test_resuming_under_the_same_cap_sends_nothing(workspace, server):
    run = resumed(workspace, capped(workspace, server, spending_cap={"calls": 12}))
    assert (run.job.pause_cause, len(server.requests)) == (PauseCause.CAP_REACHED, 12)


@pytest.mark.both
def test_under_a_higher_cap_no_call_is_paid_for_twice(workspace, server):
    server.answer = app_and_judge
    scoring = {"metrics": ["toxicity", "bias"], "judge": model_at(server), "repeats": 2, "cache": False}
    run = capped(workspace, server, cases=10, spending_cap={"calls": 7}, **scoring)
    for calls in (25, 44):
        run = resumed(workspace, run, cap=SpendingCap(calls=calls))
        assert len(server.requests) == calls
    run = resumed(workspace, run, cap=SpendingCap())
    assert (run.passed, run.job.done, run.job.spend.calls, len(server.requests)) == (10, 10, 60, 60)


def test_a_cap_on_cost_is_passed_by_at_most_one_call(workspace, server):
    server.answer = lambda request: slow_echo(request, cost=0.25)
    run = capped(workspace, server, connection={"cost": "cost"}, spending_cap={"cost": 2.1})
    assert (run.job.pause_cause, run.job.spend.cost, len(server.requests)) == (PauseCause.CAP_REACHED, 2.25, 9)


def test_a_cap_on_cost_pauses_at_the_first_call_whose_cost_is_unknown(workspace, server):
    run = capped(workspace, server, spending_cap={"cost": 5})
    assert (run.job.pause_cause, len(server.requests)) == (PauseCause.COST_UNKNOWN, 1)


def test_beside_an_app_with_no_cost_the_cap_is_on_the_judge(workspace, server):
    server.answer = app_and_judge
    judge = model_at(server, input_price=1000, output_price=1000)
    run = capped(workspace, server, metrics=["toxicity"], judge=judge, spending_cap={"cost": 0.1})
    assert run.job.pause_cause is PauseCause.CAP_REACHED
    assert 0.1 <= run.scoring_cost < 0.1 + run.scoring_cost / run.scoring_calls * 1.01


def test_a_retry_counts_as_a_call(workspace, server):
    server.answer = lambda request: Raw(status=500)
    capped(workspace, server, cases=1, connection={"retries": 5}, spending_cap={"calls": 2})
    assert len(server.requests) == 2


def test_a_call_that_a_rate_limit_turns_away_does_not_count(workspace, server):
    limited = Raw(status=429, headers={"retry-after-ms": "10"})
    server.answer = lambda request: limited if len(server.requests) < 3 else slow_echo(request)
    run = capped(workspace, server, cases=2, concurrency=1, spending_cap={"calls": 2})
    assert (run.status, run.job.spend.calls) == (JobStatus.COMPLETED, 2)


def test_the_summary_of_failures_is_left_out_at_the_cap(workspace, server):
    server.answer = lambda request: {"output": "wrong"}
    run = capped(workspace, server, cases=5, judge=model_at(server), spending_cap={"calls": 5})
    assert (run.status, run.failed, len(server.requests)) == (JobStatus.COMPLETED, 5, 5)


def test_a_pause_under_a_cap_on_cost_drops_no_call(workspace, server):
    def answer(request):
        if len(server.requests) == 3:
            request_end(workspace, find_run(workspace, "Capped").id, JobStatus.PAUSED)
        time.sleep(0.5)
        return {"output": request.json["input"], "cost": 0.25}

    server.answer = answer
    run = capped(workspace, server, name="Capped", connection={"cost": "cost"}, concurrency=2, spending_cap={"cost": 5})
    assert (run.status, run.job.pause_cause) == (JobStatus.PAUSED, None)
    assert (len(server.requests), run.done, run.job.spend.cost) == (3, 3, 0.75)
