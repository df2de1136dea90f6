import pytest

from evaldesk.services.results.observations import observations
from evaldesk.services.results.reports import report_record
from evaldesk.services.results.runs import result_ids
from tests.clients.helpers import (
    ping_stream,
    read_reply,
    tool_calls_of,
)
from tests.support.app_server import Raw
from tests.support.building import (
    echo_set,
    evaluate,
    known_answers,
)

REPLY = {
    "a.b": "x",
    "docs": [{"body": "one"}, {"body": "two"}],
    "calls": [{"type": "function", "function": {"name": "find", "arguments": '{"k": 1}'}}],
    "used": {"in": 3, "usd": 0.5},
}
PATHS = {
    "output": ["a.b"],
    "retrieval_context": "docs.*.body",
    "tools_called": "calls",
    "input_tokens": "used.in",
    "cost": "used.usd",
}


def test_key_paths_reach_passages_tool_calls_and_usage(workspace, server):
    generation = read_reply(workspace, server, REPLY, **PATHS)
    assert (generation.output, generation.input_tokens, generation.cost) == ("x", 3, 0.5)
    assert generation.fields == {
        "retrieval_context": ("one", "two"),
        "tools_called": ({"name": "find", "input_parameters": {"k": 1}},),
    }


def test_a_key_path_that_leads_nowhere_is_named(workspace, server):
    assert "“dcos”" in read_reply(workspace, server, REPLY, **PATHS | {"retrieval_context": "dcos"}).error


@pytest.mark.parametrize("known", known_answers("replies.jsonl"), ids=lambda known: known["name"])
def test_a_known_reply_gets_its_right_reading(workspace, server, known):
    generation = ping_stream(workspace, server, known["body"], known["content_type"], **known["settings"]).generation
    assert bool(generation.error) == known["right"].get("error", False), generation
    readers = {
        "output": lambda: generation.output,
        "tools": lambda: tool_calls_of(generation),
        "passages": lambda: list(generation.fields["retrieval_context"]),
        "error": lambda: True,
    }
    assert {key: readers[key]() for key in known["right"]} == known["right"]


@pytest.mark.parametrize("count", [3, 30])
def test_a_sign_in_page_on_every_call_pauses_the_run(workspace, server, count):
    server.answer = lambda request: Raw(b"<!DOCTYPE html><form>Sign in</form>", headers={"Content-Type": "text/html"})
    run = evaluate(workspace, echo_set(workspace, count), connection={"url": server.url}).run
    assert (run.status, run.errored) == ("paused", 0)
    assert "web page" in run.message


def test_errors_that_differ_only_in_the_reply_count_as_one_and_show_hangul(workspace, server):
    server.answer = lambda request: {"답": "환불 " + request.json["input"]}
    report = evaluate(workspace, echo_set(workspace, 5), connection={"url": server.url, "output": "answer"})
    ((message, count),) = report.errors
    assert (message, count) == ('The reply has nothing at the key path “answer”. It was: {"답": "환불', 5)
    assert len(result_ids(workspace, report.run.id, observations(report)[0].cases)) == 5


def test_a_total_that_lacks_one_cost_is_unknown(workspace, server):
    server.answer = lambda request: {"output": "x", "usd": "0.5" if request.json["input"] == "q0" else None}
    report = evaluate(workspace, echo_set(workspace, 2), connection={"url": server.url, "cost": "usd"})
    assert (report.run.cost, report_record(report)["cost"]) == (0.5, None)
