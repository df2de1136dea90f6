import pytest

from tests.support.app_server import Raw
from tests.support.building import (
    echo_set,
    evaluate,
)


def test_a_wait_of_hours_pauses_the_run(workspace, server):
    server.answer = lambda request: Raw(status=429, headers={"Retry-After": "7200"})
    run = evaluate(workspace, echo_set(workspace, 3), connection={"url": server.url}).run
    assert run.status == "paused"
    assert "120 minutes" in run.message


def test_a_rate_limit_is_waited_out_by_time_and_not_by_count(workspace, server):
    server.answer = lambda request: (
        Raw(status=429, headers={"Retry-After": "0.05"})
        if len(server.requests) < 60
        else {"output": request.json["input"]}
    )
    run = evaluate(workspace, echo_set(workspace, 3), connection={"url": server.url}).run
    assert (run.status, run.passed) == ("completed", 3)


@pytest.fixture
def rate_limited(monkeypatch):
    """A 429, on which calls give up after half a second."""
    monkeypatch.setattr("evaldesk.clients.http.endpoint._LONGEST_WAIT_SECONDS", 0.5)
    return Raw(status=429, headers={"Retry-After": "0.1"})


def test_a_rate_limit_that_never_lifts_pauses_the_run(workspace, server, rate_limited):
    server.answer = lambda request: rate_limited
    run = evaluate(workspace, echo_set(workspace, 30), connection={"url": server.url}).run
    assert (run.status, run.errored) == ("paused", 0)
    assert "has not lifted" in run.message


def test_a_rate_limit_on_a_single_case_does_not_pause_the_run(workspace, server, rate_limited):
    echo = server.answer
    server.answer = lambda request: rate_limited if request.json["input"] == "q0" else echo(request)
    run = evaluate(workspace, echo_set(workspace, 30), connection={"url": server.url}, concurrency=2).run
    assert (run.status, run.passed) == ("completed", 29)
