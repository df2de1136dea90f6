import json

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.presentation.preparation_wording import greeting_text
from evaldesk.services.evaluation.probes import greet_model, model_names
from tests.clients.helpers import (
    run_judge,
    run_prompt,
)
from tests.support.app_server import Raw, chat_reply
from tests.support.judge import approving

RATED = {"kind": "g_eval", "steps": ["Is it kind?"]}


def test_json_that_is_filed_under_reasoning_is_read(workspace, server):
    def answer(request):
        return chat_reply("", reasoning_content=approving(request)["choices"][0]["message"]["content"])

    server.answer = answer
    assert run_judge(workspace, server).passed == 1


@pytest.mark.parametrize("complaint", [b"You are not allowed to request logprobs from this model", b"Forbidden"])
def test_a_run_goes_on_without_forbidden_logprobs(workspace, server, complaint):
    server.answer = lambda request: Raw(complaint, 403) if "logprobs" in request.json else approving(request)
    run = run_judge(workspace, server, RATED)
    assert (run.status, run.errored) == ("completed", 0)


def test_a_run_goes_on_without_a_schema_that_is_refused_with_no_cause(workspace, server):
    verdicts = json.dumps({"verdicts": [{"n": 1, "reason": "", "verdict": "conveyed"}]})
    server.answer = lambda request: (
        Raw(b"Request contains an invalid argument.", 400)
        if request.json["response_format"]["type"] == "json_schema"
        else chat_reply(verdicts)
    )
    assert run_judge(workspace, server).passed == 1


def test_a_judge_keeps_temperature_0_where_it_cannot_have_top_p_too(workspace, server):
    server.answer = lambda request: (
        Raw(b"`temperature` and `top_p` cannot both be specified", 400)
        if {"temperature", "top_p"} <= request.json.keys()
        else approving(request)
    )
    assert "“top_p”" in run_judge(workspace, server, top_p=0.9).message
    assert server.requests[-1].json["temperature"] == 0


def test_a_refused_option_is_dropped_or_renamed_once_and_the_run_says_so(workspace, server):
    def answer(request):
        if "max_tokens" in request.json:
            return Raw(b"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", 400)
        return Raw(b"'temperature' does not support 0", 400) if "temperature" in request.json else chat_reply("yes")

    server.answer = answer
    run = run_prompt(workspace, server, count=20, temperature=0, max_tokens=9).run
    assert (run.passed, run.message) == (20, "m does not accept “temperature”, so it was left out.")
    # Each of the two calls at once may meet each refusal.
    assert len(server.requests) <= 24
    assert server.requests[-1].json["max_completion_tokens"] == 9


def test_the_users_own_token_limit_is_never_dropped(workspace, server):
    server.answer = lambda request: (
        Raw(b"max_tokens is too large", 400) if "max_tokens" in request.json else chat_reply("yes")
    )
    assert run_prompt(workspace, server, max_tokens=9).run.errored == 1


def test_the_run_says_when_a_prompts_own_schema_is_refused(workspace, server):
    server.answer = lambda request: (
        Raw(b"json_schema is not supported", 400)
        if request.json["response_format"]["type"] == "json_schema"
        else chat_reply("yes")
    )
    assert "“schema”" in run_prompt(workspace, server, output_schema={"type": "object"}).run.message


def test_a_servers_models_are_listed_in_order_by_their_plain_names(workspace, server):
    replies = {"/models": {"data": [{"id": "models/b"}, {"id": "a"}]}}
    server.answer = lambda request: replies[request.path]
    assert model_names(workspace, {"base_url": server.url}) == ["a", "b"]


def test_testing_a_model_shows_its_reply(workspace, server):
    replies = {"/chat/completions": chat_reply("Hi")}
    server.answer = lambda request: replies[request.path]
    assert greeting_text(greet_model(workspace, {"base_url": server.url, "model": "a"})).endswith("ms: Hi")


def test_a_key_that_is_refused_and_echoed_is_not_shown(workspace, server):
    server.answer = lambda request: Raw(json.dumps({"error": request.headers["Authorization"]}).encode(), 401)
    with pytest.raises(InvalidInput, match=r"HTTP 401.*Bearer \[redacted\]"):
        greet_model(workspace, {"base_url": server.url, "model": "a", "api_key": "typed-in-key"})
