from evaldesk.clients.models.providers.base import ChatRequest
from evaldesk.services.evaluation.probes import model_names
from tests.clients.helpers import (
    provider_with,
    run_prompt,
)
from tests.support.building import (
    results_of,
)

REPLY = {
    "content": [
        {"type": "thinking", "thinking": "hm"},
        {"type": "text", "text": "ye"},
        {"type": "text", "text": "s"},
    ],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 5, "cache_read_input_tokens": 995, "output_tokens": 100},
}


def test_a_request_is_in_the_format_of_the_messages_api(workspace, server):
    server.answer = lambda request: REPLY
    bounded = {"type": "object", "properties": {"minimum": {"type": "integer", "minimum": 1}}}
    run_prompt(workspace, server, provider="anthropic", output_schema=bounded)
    (request,) = server.requests
    assert request.path == "/v1/messages"
    assert request.headers["x-api-key"] == "key-12345"
    assert request.headers["anthropic-version"] == "2026-10-21"
    schema = {"type": "object", "properties": {"minimum": {"type": "integer"}}, "additionalProperties": False}
    assert request.json == {
        "model": "m",
        "max_tokens": 4096,
        "system": "Be brief.",
        "messages": [{"role": "user", "content": "q"}],
        "output_config": {"format": {"type": "json_schema", "schema": schema}},
    }


def test_a_reply_gives_its_text_reasoning_tokens_and_cost(workspace, server):
    server.answer = lambda request: REPLY
    run = run_prompt(workspace, server, provider="anthropic", input_price=3, cached_input_price=3, output_price=15).run
    generation = results_of(workspace, run.id)[0].generation
    assert (generation.output, generation.reasoning) == ("yes", "hm")
    assert (generation.input_tokens, generation.output_tokens, generation.cost) == (1000, 100, 0.0045)
    assert (run.passed, run.cost) == (1, 0.0045)


def test_a_temperature_is_sent_to_the_api_version_that_takes_one():
    headers = provider_with(provider="anthropic").chat_headers(ChatRequest([], {"temperature": 0}))
    assert headers == {"anthropic-version": "2023-06-01"}


def test_anthropics_refusal_is_a_reply_that_was_stopped(workspace, server):
    server.answer = lambda request: {"content": [{"type": "text", "text": "yes"}], "stop_reason": "refusal"}
    assert run_prompt(workspace, server, provider="anthropic").run.errored == 1


def test_anthropic_lists_more_than_one_page_of_models(workspace, server):
    server.answer = lambda request: {"data": [{"id": f"m{n}"} for n in range(25 if "limit=" in request.path else 20)]}
    assert len(model_names(workspace, {"base_url": server.url, "provider": "anthropic"})) == 25
