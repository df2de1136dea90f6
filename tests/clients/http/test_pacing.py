import signal
import subprocess
import sys
import threading
import time

import pytest

from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import resume_run, run_eval_file, start_run
from evaldesk.services.evaluation.spec_changes import changes_since_start
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.runs import list_runs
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


def test_a_rate_limit_is_waited_out_by_time_and_not_by_count(workspace, server):
    server.answer = lambda request: (
        Raw(status=429, headers={"Retry-After": "0.05"})
        if len(server.requests) < 60
        else {"output": request.json["input"]}
    )
    run = evaluate(workspace, echo_set(workspace, 3), connection={"url": server.url}).run
    assert (run.status, run.passed) == ("completed", 3)


def test_a_rate_limit_that_never_lifts_pauses_and_one_on_a_single_case_does_not(workspace, server, monkeypatch):
    monkeypatch.setattr("evaldesk.clients.http.endpoint._LONGEST_WAIT_SECONDS", 0.5)
    dataset_id, limited = echo_set(workspace, 30), Raw(status=429, headers={"Retry-After": "0.1"})
    server.answer = lambda request: limited
    run = evaluate(workspace, dataset_id, connection={"url": server.url}).run
    assert (run.status, run.errored) == ("paused", 0) and "has not lifted" in run.message
    server.answer = lambda request: limited if request.json["input"] == "q0" else {"output": request.json["input"]}
    run = evaluate(workspace, dataset_id, connection={"url": server.url}, concurrency=2).run
    assert (run.status, run.passed) == ("completed", 29)


def test_a_dead_judge_pauses_the_run_though_other_cases_need_no_call(workspace, server):
    server.answer = lambda request: Raw(status=503)
    rows = [(f"q{n}", "a" * (n % 2), "b") for n in range(100)]
    judge = model_at(server, retries=0)
    run = evaluate(workspace, dataset_with(workspace, rows), metrics=["correctness"], judge=judge, concurrency=1).run
    assert (run.status, run.errored) == ("paused", 0)


@pytest.mark.parametrize("count", [3, 30])
def test_a_sign_in_page_on_every_call_pauses_the_run(workspace, server, count):
    server.answer = lambda request: Raw(b"<!DOCTYPE html><form>Sign in</form>", headers={"Content-Type": "text/html"})
    run = evaluate(workspace, echo_set(workspace, count), connection={"url": server.url}).run
    assert (run.status, run.errored) == ("paused", 0) and "web page" in run.message


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on open files")
def test_a_run_fits_itself_to_the_limit_on_open_files(workspace, server, tmp_path):
    echo_set(workspace, 400)
    server.answer = lambda request: time.sleep(0.3) or {"output": request.json["input"]}
    (tmp_path / "e.toml").write_text(
        f'dataset = "Set"\nconcurrency = 300\n[connection]\nurl = "{server.url}"\nretries = 0\n'
        '[[metrics]]\nkind = "contains"'
    )
    command = [sys.executable, "-m", "evaldesk", "--workspace", workspace.database.address, "run", tmp_path / "e.toml"]
    subprocess.run(["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh", *command], check=True, capture_output=True)
    assert list_runs(workspace)[0].passed == 400


def test_the_resume_notice_names_removed_settings_and_changed_metrics(workspace, server, tmp_path):
    echo_set(workspace, 1)
    text = f'dataset = "Set"\n[connection]\nurl = "{server.url}"\nrequests_per_minute = 600\n'
    text += '[[metrics]]\nkind = "contains"\n'
    (path := tmp_path / "e.toml").write_text(text)
    run_id = run_eval_file(workspace, path, Observer())
    assert changes_since_start(workspace, run_id) == []
    path.write_text(text.replace("requests_per_minute = 600", "") + "ignore_case = false")
    assert changes_since_start(workspace, run_id) == ["AI connection: Requests per minute", "Metrics: contains"]
