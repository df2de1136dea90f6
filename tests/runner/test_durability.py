import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

from evaldesk.domain.errors import StorageError
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import rescore_run, resume_run
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.runs import list_runs, result_ids
from evaldesk.store import recording
from tests.support.app_server import Raw
from tests.support.building import dataset_with, echo_set, evaluate, results_of, spec_with, wait_for
from tests.support.judge import approving, model_at, prompt_of

KILLS = int(os.environ.get("EVALDESK_TEST_KILLS", "4"))


def judged_eval(folder, server, extra=""):
    (folder / "e.toml").write_text(
        f'dataset = "Set"\nconcurrency = 4\ncache = false\n{extra}\n[connection]\nurl = "{server.url}/app"\n'
        f'[judge]\nbase_url = "{server.url}"\nmodel = "m"\n[[metrics]]\nkind = "contains"\n[[metrics]]\nkind = "bias"'
    )


def saved_outputs(workspace):
    with workspace.database.reading() as connection:
        return set(connection.exec_driver_sql("SELECT output FROM results").scalars())


def test_kills_at_random_moments_lose_and_duplicate_nothing(workspace, server, cli, tmp_path):
    chance, total = random.Random(KILLS), KILLS * 120
    echo_set(workspace, total)
    judged_eval(tmp_path, server)

    def answer(request):
        time.sleep(0.01)
        return {"output": request.json["input"]} if request.path == "/app" else approving(request)

    server.answer = answer
    for kill in range(KILLS + 1):
        saved = saved_outputs(workspace)
        server.requests.clear()
        with cli.start(*(("resume", "e") if kill else ("run", "e.toml"))) as process:
            if kill < KILLS:
                wait_for(lambda: server.requests)
                time.sleep(chance.uniform(0, 0.5))
                process.kill()
        asked = Counter(request.json["input"] for request in server.requests if request.path == "/app")
        assert saved <= saved_outputs(workspace)
        assert not saved & set(asked)
        assert set(asked.values()) <= {1}
        (run,) = list_runs(workspace)
        assert run.done == len(result_ids(workspace, run.id, ResultFilter(verdict=Verdict.PASSED)))
    report = run_report(workspace, run.id)
    assert (run.status, run.passed, [metric.scored for metric in report.metrics]) == ("completed", total, [total] * 2)


@pytest.mark.both
def test_an_output_that_was_received_but_not_judged_is_not_requested_again(workspace, server, cli, tmp_path):
    echo_set(workspace, 50)
    judged_eval(tmp_path, server)
    released = threading.Event()

    def answer(request):
        if request.path == "/app":
            return (int(request.json["input"][1:]) <= 30 or released.wait()) and {"output": request.json["input"]}
        return ("q30" not in prompt_of(request) or released.wait()) and approving(request)

    server.answer = answer
    with cli.start("run", "e.toml") as process:
        wait_for(lambda: len(saved_outputs(workspace)) == 31 and list_runs(workspace)[0].done == 30)
        process.kill()
    server.requests.clear()
    released.set()
    assert cli.json("resume", "e")["passed"] == 50
    assert Counter(request.path for request in server.requests) == {"/app": 19, "/chat/completions": 20}


def test_a_full_disk_ends_the_run_with_the_cause_and_resume_finishes_it(workspace, server, cli, tmp_path):
    echo_set(workspace, 300)
    server.answer = lambda request: time.sleep(0.01) or {"output": request.json["input"] + " " * 20_000}
    (tmp_path / "e.toml").write_text(
        f'dataset = "Set"\nconcurrency = 2\n[connection]\nurl = "{server.url}"\n[[metrics]]\nkind = "contains"'
    )

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21))

    command = [sys.executable, "-P", "-m", "evaldesk", "--workspace", workspace.database.path, "run", "e.toml"]
    ended = subprocess.run(command, cwd=tmp_path, preexec_fn=limit_files, capture_output=True, text=True)
    (run,) = list_runs(workspace)
    assert ended.returncode == 3
    assert "cannot be used" in ended.stderr
    assert 0 < run.done < 300
    server.requests.clear()
    # An output may have been saved before its score, and is not asked for again.
    with workspace.database.reading() as connection:
        saved = connection.exec_driver_sql("SELECT count(*) FROM results").scalar_one()
    assert saved >= run.done
    assert (cli.json("resume", "e")["passed"], len(server.requests)) == (300, 300 - saved)


def test_nothing_is_saved_after_a_commit_that_failed(workspace, server, monkeypatch):
    """A later commit would hold the scores of outputs that were lost with the failed one."""
    save_outputs, failures = recording.save_outputs, [StorageError("The disk is full.")]

    def fail_once(connection, run_id, rows):
        if rows and failures:
            time.sleep(0.2)
            raise failures.pop()
        save_outputs(connection, run_id, rows)

    monkeypatch.setattr(recording, "save_outputs", fail_once)
    server.answer = lambda request: time.sleep(0.02) or {"output": request.json["input"]}
    run = evaluate(workspace, echo_set(workspace, 100), connection={"url": server.url}, concurrency=2).run
    assert (run.status, run.done) == (JobStatus.FAILED, 0)


@pytest.mark.both
def test_retrying_errors_repeats_only_what_failed(workspace, server):
    def answer(request):
        if request.path == "/app":
            return Raw(status=500) if request.json["input"] == "q0" else {"output": request.json["input"]}
        return (
            Raw(status=500) if "q1" in prompt_of(request) and "prejudice" in prompt_of(request) else approving(request)
        )

    server.answer = answer
    spec = {"connection": {"url": f"{server.url}/app", "retries": 0}, "judge": model_at(server), "cache": False}
    run = evaluate(workspace, echo_set(workspace, 3), metrics=["bias", "toxicity"], **spec).run
    assert (run.errored, run.passed) == (2, 1)
    server.requests.clear()
    server.answer = lambda request: {"output": "q0"} if request.path == "/app" else approving(request)
    resume_run(workspace, run.id, Observer(), retry_errors=True)
    report = run_report(workspace, run.id)
    assert (report.run.errored, report.run.passed, report.metrics[0].errors, len(server.requests)) == (0, 3, 0, 4)


@pytest.mark.both
def test_rescoring_makes_a_new_run_and_needs_neither_the_app_nor_its_key(workspace, server, monkeypatch):
    monkeypatch.setenv("APP_KEY", "a-long-secret")
    server.answer = lambda request: {"output": f"It is {request.json['input']}"}
    first = evaluate(
        workspace, echo_set(workspace, 3), connection={"url": server.url, "headers": {"X-Key": "${APP_KEY}"}}, repeats=2
    ).run
    monkeypatch.delenv("APP_KEY")
    second = run_report(workspace, rescore_run(workspace, first.id, spec_with("again", ["contains"]), Observer())).run
    assert (first.passed, second.passed, second.repeats, len(server.requests)) == (0, 3, 2, 6)
    assert run_report(workspace, first.id).run == first


@pytest.mark.both
def test_repeats_are_averaged_and_unstable_cases_marked(workspace, server):
    outputs = {"steady": ["a"] * 4, "shaky": ["a", "a", "a", "b"], "broken": ["a", "a", "a", None]}
    server.answer = lambda request: {"output": outputs[request.json["input"]].pop()}
    dataset_id = dataset_with(workspace, [(question, "a") for question in outputs])
    report = evaluate(
        workspace,
        dataset_id,
        connection={"url": server.url},
        repeats=4,
        metrics=[{"kind": "exact_match", "threshold": 0.7}],
    )
    cases = results_of(workspace, report.run.id)
    assert [(case.verdict, case.scores[0].value, case.is_unstable) for case in cases] == [
        ("passed", 1, False),
        ("failed", 0.75, True),
        ("errored", None, False),
    ]
    assert (report.unstable, report.metrics[0].scored, len(cases[1].repeats)) == (1, 2, 4)
    assert report.run.pass_rate == 10 / 12
