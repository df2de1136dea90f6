import json

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.services.evaluation.dry_run import greet_model, model_names
from tests.support.app_server import Raw, chat_reply
from tests.support.building import dataset_with, evaluate, results_of

MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{q}}"}]
SENT = [MESSAGES[0], {"role": "user", "content": "q"}]
SCHEMA = {"type": "object", "properties": {"minimum": {"type": "integer", "minimum": 1}}}


@pytest.fixture
def run_prompt(workspace, server):
    def run(question="q", count=1, **settings):
        prompt = {
            "base_url": server.url,
            "model": "m",
            "messages": MESSAGES,
            "variables": {"q": "input"},
            "api_key": "key-12345",
        }
        dataset_id = dataset_with(workspace, [(question, "yes")] * count, f"Set {len(server.requests)}")
        report = evaluate(workspace, dataset_id, prompt=prompt | settings, concurrency=2)
        return report.run, results_of(workspace, report.run.id)[0].generation

    return run


def test_anthropic(run_prompt, server):
    server.answer = lambda request: {
        "content": [
            {"type": "thinking", "thinking": "hm"},
            {"type": "text", "text": "ye"},
            {"type": "text", "text": "s"},
        ],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 5, "cache_read_input_tokens": 995, "output_tokens": 100},
    }
    run, given = run_prompt(
        provider="anthropic", output_schema=SCHEMA, input_price=3, cached_input_price=3, output_price=15
    )
    (request,) = server.requests
    assert (request.path, request.headers["x-api-key"], request.headers["anthropic-version"]) == (
        "/v1/messages",
        "key-12345",
        "2026-10-21",
    )
    schema = {"type": "object", "properties": {"minimum": {"type": "integer"}}, "additionalProperties": False}
    assert request.json == {
        "model": "m",
        "max_tokens": 4096,
        "system": "Be brief.",
        "messages": SENT[1:],
        "output_config": {"format": {"type": "json_schema", "schema": schema}},
    }
    assert (given.output, *given[3:7], run.passed, run.cost) == ("yes", "hm", 1000, 100, 0.0045, 1, 0.0045)


@pytest.mark.parametrize(("default_context", "asked"), [(4096, [None, 16_384]), (32_768, [None])])
def test_ollama_is_forbidden_to_cut_a_prompt_and_given_room_only_if_it_lacks_it(
    run_prompt, server, default_context, asked
):
    server.answer = lambda request: (
        {"message": {"content": "yes"}, "done": True, "prompt_eval_count": 15_000}
        if request.json["options"].get("num_ctx", default_context) > 15_000
        else Raw(b'{"error": "the input length exceeds the context length"}', 400)
    )
    run, _ = run_prompt("word " * 8000 + "?", provider="ollama", base_url=f"{server.url}/v1", max_tokens=50)
    assert run.passed == 1 and [request.json["options"].get("num_ctx") for request in server.requests] == asked
    request = server.requests[-1]
    assert (request.path, request.json["truncate"], request.json["stream"]) == ("/api/chat", False, False)


@pytest.mark.parametrize(
    ("settings", "path"),
    [
        ({}, "/openai/v1/chat/completions"),
        ({"api_version": "2024-10-21"}, "/openai/deployments/m/chat/completions?api-version=2024-10-21"),
    ],
)
def test_azure(run_prompt, server, settings, path):
    server.answer = lambda request: chat_reply("yes")
    run_prompt(provider="azure", max_tokens=9, **settings)
    (request,) = server.requests
    assert (request.path, request.headers["api-key"], request.json["max_completion_tokens"]) == (path, "key-12345", 9)


def test_a_refused_option_is_dropped_or_renamed_once_and_the_run_says_so(run_prompt, server):
    def answer(request):
        if "max_tokens" in request.json:
            return Raw(b"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", 400)
        return Raw(b"'temperature' does not support 0", 400) if "temperature" in request.json else chat_reply("yes")

    server.answer = answer
    run, _ = run_prompt(count=20, temperature=0, max_tokens=9)
    assert (run.passed, run.message) == (20, "m does not accept “temperature”, so it was left out.")
    assert len(server.requests) <= 24 and server.requests[-1].json["max_completion_tokens"] == 9


def test_a_server_that_drops_part_of_the_prompt_gives_an_error(run_prompt, server):
    server.answer = lambda request: chat_reply("yes") | {"usage": {"prompt_tokens": 2000}}
    run, given = run_prompt("word " * 8000 + "?")
    assert run.errored == 1 and "part of the text" in given.error and "context length" in given.error


def test_testing_a_model_and_listing_its_server(workspace, server):
    replies = {
        "/models": {"data": [{"id": "models/b"}, {"id": "a"}]},
        "/api/tags": {"models": [{"name": "c"}]},
        "/chat/completions": chat_reply("Hi"),
    }
    server.answer = lambda request: replies[request.path]
    assert model_names(workspace, {"base_url": server.url}) == ["a", "b"]
    assert model_names(workspace, {"base_url": server.url, "provider": "ollama"}) == ["c"]
    assert greet_model(workspace, {"base_url": server.url, "model": "a"}).endswith("ms: Hi")
    server.answer = lambda request: Raw(json.dumps({"error": request.headers["Authorization"]}).encode(), 401)
    with pytest.raises(InvalidInput, match=r"HTTP 401.*Bearer \[redacted\]"):
        greet_model(workspace, {"base_url": server.url, "model": "a", "api_key": "typed-in-key"})
