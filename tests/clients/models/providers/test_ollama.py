import pytest

from evaldesk.clients.models.providers.base import ChatRequest
from evaldesk.services.evaluation.probes import model_names
from tests.clients.helpers import (
    provider_with,
    run_prompt,
)
from tests.support.app_server import Raw


@pytest.mark.parametrize(("default_context", "asked"), [(4096, [None, 16_384]), (32_768, [None])])
def test_a_larger_context_is_asked_for_only_if_the_prompt_does_not_fit(workspace, server, default_context, asked):
    server.answer = lambda request: (
        {"message": {"content": "yes"}, "done": True, "prompt_eval_count": 15_000}
        if request.json["options"].get("num_ctx", default_context) > 15_000
        else Raw(b'{"error": "the input length exceeds the context length"}', 400)
    )
    assert run_prompt(workspace, server, "word " * 8000 + "?", provider="ollama", max_tokens=50).run.passed == 1
    assert [request.json["options"].get("num_ctx") for request in server.requests] == asked


def test_a_request_goes_to_the_native_api_and_forbids_cutting_the_prompt(workspace, server):
    server.answer = lambda request: {"message": {"content": "yes"}, "done": True}
    run_prompt(workspace, server, provider="ollama", base_url=f"{server.url}/v1")
    (request,) = server.requests
    assert (request.path, request.json["truncate"], request.json["stream"]) == ("/api/chat", False, False)


@pytest.mark.parametrize(("effort", "think"), [("none", False), ("high", "high")])
def test_the_reasoning_effort_is_sent_as_think(effort, think):
    body = provider_with(provider="ollama").chat_body(ChatRequest([], {"reasoning_effort": effort}))
    assert body["think"] == think


def test_the_models_are_listed_from_the_tags(workspace, server):
    replies = {"/api/tags": {"models": [{"name": "c"}]}}
    server.answer = lambda request: replies[request.path]
    assert model_names(workspace, {"base_url": server.url, "provider": "ollama"}) == ["c"]
