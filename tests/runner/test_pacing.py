import signal
import threading
import time

import pytest

from evaldesk.services.evaluating import resume_run, start_run
from evaldesk.services.execution import Observer
from evaldesk.services.reports import run_report
from evaldesk.services.runs import list_runs
from tests.support.app_server import Raw
from tests.support.building import dataset_with, echo_set, evaluate, results_of, spec_with, wait_for
from tests.support.judge import approving, model_at


def test_one_limiter_serves_all_metrics_under_429s_and_says_why_it_waits(workspace, server):
    slots, refusals, reasons = threading.Semaphore(2), [], set()

    def answer(request):
        if not slots.acquire(blocking=False):
            refusals.append(request)
            return Raw(status=429, headers={"Retry-After": "1"})
        time.sleep(0.02)
        slots.release()
        return approving(request)

    server.answer = answer
    dataset_id = dataset_with(workspace, [(f"q{n}", "a", "a") for n in range(40)])
    spec = spec_with(metrics=["correctness", "bias", "toxicity"], judge=model_at(server))
    run_id = start_run(workspace, dataset_id, spec, Observer(saved=lambda count, reason: reasons.add(reason)))
    run = run_report(workspace, run_id).run
    assert (run.passed, run.scoring_calls) == (40, 120)
    assert len(refusals) < 100 and any("limiting the rate" in reason for reason in reasons)


def test_concurrency_and_requests_per_minute_are_kept(workspace, server):
    spans = []

    def answer(request):
        started = time.monotonic()
        time.sleep(0.03)
        spans.append((started, time.monotonic()))
        return {"output": "x"}

    server.answer = answer
    dataset_id = echo_set(workspace, 6)
    evaluate(workspace, dataset_id, connection={"url": server.url}, concurrency=2, repeats=3)
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) == 2
    spans.clear()
    run = evaluate(workspace, dataset_id, connection={"url": server.url, "requests_per_minute": 400}).run
    assert spans[-1][0] - spans[0][0] > 0.6
    assert (
        max(case.generation.latency_ms for case in results_of(workspace, run.id)) < (spans[-1][0] - spans[0][0]) * 1000
    )


@pytest.mark.parametrize(("status", "count"), [(503, 50), (404, 50), (403, 3)])
def test_an_endpoint_that_fails_everything_pauses_the_run_and_fails_no_case(workspace, server, status, count):
    healthy, server.answer = server.answer, lambda request: Raw(status=status)
    run = evaluate(workspace, echo_set(workspace, count), connection={"url": server.url, "retries": 0}).run
    assert (run.status, run.errored) == ("paused", 0) and f"HTTP {status}" in run.message
    server.answer = healthy
    resume_run(workspace, run.id, Observer())
    assert run_report(workspace, run.id).run.passed == count


def test_resuming_gets_past_a_streak_of_cases_that_really_fail(workspace, server):
    server.answer = lambda request: (
        Raw(status=503) if int(request.json["input"][1:]) < 12 else {"output": request.json["input"]}
    )
    run = evaluate(workspace, echo_set(workspace, 15), connection={"url": server.url, "retries": 0}, concurrency=1).run
    resume_run(workspace, run.id, Observer())
    run = run_report(workspace, run.id).run
    assert (run.status, run.errored, run.passed) == ("completed", 12, 3)


def test_a_wait_of_hours_pauses_the_run(workspace, server):
    server.answer = lambda request: Raw(status=429, headers={"Retry-After": "7200"})
    run = evaluate(workspace, echo_set(workspace, 3), connection={"url": server.url}).run
    assert run.status == "paused" and "120 minutes" in run.message


def test_calls_that_the_computer_slept_through_are_made_again(workspace, server, cli, tmp_path):
    echo_set(workspace, 2)
    server.answer = lambda request: (
        {"output": request.json["input"]} if len(server.requests) > 2 else server.closing.wait()
    )
    (tmp_path / "e.toml").write_text(
        f'dataset = "Set"\n[connection]\nurl = "{server.url}"\nretries = 0\ntimeout_seconds = 3\n[[metrics]]\nkind '
        '= "contains"'
    )
    with cli.start("run", "e.toml") as process:
        wait_for(lambda: len(server.requests) == 2)
        process.send_signal(signal.SIGSTOP)
        time.sleep(3.5)
        process.send_signal(signal.SIGCONT)
    assert list_runs(workspace)[0].passed == 2
