import time
from email.utils import formatdate

import pytest

from evaldesk.clients.http.failures import FailureScope, failure_from_payload, failure_from_status
from evaldesk.secrets.redactor import Redactor
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import resume_run
from evaldesk.services.results.reports import run_report
from tests.clients.helpers import (
    run_prompt,
)
from tests.support.app_server import Raw, chat_reply
from tests.support.building import (
    dataset_with,
    echo_set,
    evaluate,
)
from tests.support.judge import model_at


def failure_for(status, body="", headers=None):
    return failure_from_status(status, headers or {}, body, "host")


@pytest.mark.parametrize(
    ("status", "body", "scope", "is_temporary"),
    [
        (302, "", FailureScope.MAYBE_ALL, False),
        (400, "bad input", FailureScope.THIS_CASE, False),
        (400, "API key not valid", FailureScope.LIKELY_ALL, False),
        (401, "", FailureScope.ALL, False),
        (403, "", FailureScope.LIKELY_ALL, False),
        (404, "", FailureScope.MAYBE_ALL, False),
        (408, "", FailureScope.THIS_CASE, True),
        (429, "slow down", FailureScope.MAYBE_ALL, True),
        (429, "insufficient_quota", FailureScope.ALL, False),
        (429, "Request too large", FailureScope.THIS_CASE, False),
        (500, "", FailureScope.THIS_CASE, True),
        (503, "", FailureScope.MAYBE_ALL, True),
    ],
)
def test_the_status_and_the_servers_words_sort_a_failure(status, body, scope, is_temporary):
    failure = failure_for(status, body)
    assert (failure.scope, failure.temporary) == (scope, is_temporary)


def test_a_server_may_forbid_a_retry():
    assert not failure_for(503, headers={"x-should-retry": "false"}).temporary


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after": "1.5"}, "", 1.5),
        ({"retry-after-ms": "250", "retry-after": "1"}, "", 0.25),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, "", 0),
        ({}, '{"retryDelay": "7s"}', 7),
        ({"retry-after": "soon"}, "", None),
    ],
)
def test_the_requested_wait_is_read_in_each_form(headers, body, seconds):
    assert failure_for(429, body, headers).wait_seconds == seconds


def test_a_date_to_retry_at_becomes_the_seconds_until_then():
    headers = {"retry-after": formatdate(time.time() + 600, usegmt=True)}
    assert failure_for(429, headers=headers).wait_seconds == pytest.approx(600, abs=30)


@pytest.mark.parametrize(
    ("error", "status"),
    [({"status_code": 503}, 503), ({"type": "overloaded_error"}, 529), ({"code": 1234}, None), ("boom", None)],
)
def test_an_error_within_a_reply_has_the_status_that_it_names(error, status):
    assert failure_from_payload(error, Redactor().redact).status == status


@pytest.mark.parametrize("code", [429, "429", 502])
def test_an_error_under_http_200_counts_as_its_code(workspace, server, code):
    server.answer = lambda request: chat_reply("yes") if len(server.requests) > 1 else {"error": {"code": code}}
    assert run_prompt(workspace, server).run.passed == 1


@pytest.mark.parametrize(("status", "count"), [(503, 50), (404, 50), (403, 3)])
def test_an_endpoint_that_fails_everything_pauses_the_run_and_fails_no_case(workspace, server, status, count):
    healthy, server.answer = server.answer, lambda request: Raw(status=status)
    run = evaluate(workspace, echo_set(workspace, count), connection={"url": server.url, "retries": 0}).run
    assert (run.status, run.errored) == ("paused", 0)
    assert f"HTTP {status}" in run.message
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


def test_a_dead_judge_pauses_the_run_though_other_cases_need_no_call(workspace, server):
    server.answer = lambda request: Raw(status=503)
    rows = [(f"q{n}", "a" * (n % 2), "b") for n in range(100)]
    judge = model_at(server, retries=0)
    run = evaluate(workspace, dataset_with(workspace, rows), metrics=["correctness"], judge=judge, concurrency=1).run
    assert (run.status, run.errored) == ("paused", 0)
