"""Replies that broke off, what a call cost, and options that a server refuses."""

import gzip
import json

import pytest

from evaldesk.clients.models.embeddings import Embedder
from evaldesk.domain.cases import Content
from evaldesk.formats.curl import read_curl
from evaldesk.services.evaluation.dry_run import model_names, ping
from evaldesk.services.results.reports import report_record
from tests.support.app_server import Raw, chat_reply
from tests.support.building import dataset_with, echo_set, evaluate, results_of
from tests.support.judge import approving, model_at

RATED = {"kind": "g_eval", "steps": ["Is it kind?"]}


def prompted(workspace, server, **settings):
    prompt = {"base_url": server.url, "model": "m", "template": "{{q}}", "variables": {"q": "input"}, "retries": 1}
    report = evaluate(workspace, dataset_with(workspace, [("q", "yes")]), prompt=prompt | settings)
    return report, results_of(workspace, report.run.id)[0].generation


def judged(workspace, server, metric="correctness", **settings):
    dataset_id = dataset_with(workspace, [("q", "a", "b")])
    return evaluate(workspace, dataset_id, metrics=[metric], judge=model_at(server, **settings)).run


@pytest.mark.parametrize("reason", ["content_filter: RECITATION", "error", "abort", "model_length", "anything new"])
def test_a_reply_that_is_not_known_to_be_whole_is_not_scored(workspace, server, reason):
    server.answer = lambda request: chat_reply("yes", reason)
    assert prompted(workspace, server)[0].run.errored == 1
    app = {"url": server.url, "output": "choices.0.message.content"}
    assert ping(workspace, app, Content("q")).generation.error


def test_anthropics_refusal_is_a_reply_that_was_stopped(workspace, server):
    server.answer = lambda request: {"content": [{"type": "text", "text": "yes"}], "stop_reason": "refusal"}
    assert prompted(workspace, server, provider="anthropic")[0].run.errored == 1


@pytest.mark.parametrize("code", [429, "429", 502])
def test_an_error_under_http_200_counts_as_its_code(workspace, server, code):
    server.answer = lambda request: chat_reply("yes") if len(server.requests) > 1 else {"error": {"code": code}}
    assert prompted(workspace, server)[0].run.passed == 1


@pytest.mark.parametrize(
    ("usage", "prices", "cost"),
    [
        ({"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1900}, {}, 0.01),
        ({"prompt_tokens": "1000", "completion_tokens": "12"}, {}, 0.00112),
        ({"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}}, {}, None),
        (
            {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}},
            {"cached_input_price": 0.1},
            0.00028,
        ),
        ({"prompt_tokens": 1000}, {}, None),
        ({"prompt_tokens": 1000, "completion_tokens": 5}, {"output_price": None}, None),
        (
            {"prompt_tokens": 1, "completion_tokens": 1, "cost": "0.0031"},
            {"input_price": None, "output_price": None},
            0.0031,
        ),
    ],
)
def test_cost_is_the_real_one_or_unknown(workspace, server, usage, prices, cost):
    server.answer = lambda request: chat_reply("yes") | {"usage": usage}
    report, _ = prompted(workspace, server, **{"input_price": 1, "output_price": 10} | prices)
    assert report_record(report)["cost"] == (cost and pytest.approx(cost))


def test_a_total_that_lacks_one_cost_is_unknown(workspace, server):
    server.answer = lambda request: {"output": "x", "usd": "0.5" if request.json["input"] == "q0" else None}
    report = evaluate(workspace, echo_set(workspace, 2), connection={"url": server.url, "cost": "usd"})
    assert (report.run.cost, report_record(report)["cost"]) == (0.5, None)


def test_json_that_is_filed_under_reasoning_is_read(workspace, server):
    def answer(request):
        return chat_reply("", reasoning_content=approving(request)["choices"][0]["message"]["content"])

    server.answer = answer
    assert judged(workspace, server).passed == 1


@pytest.mark.parametrize("complaint", [b"You are not allowed to request logprobs from this model", b"Forbidden"])
def test_a_run_goes_on_without_forbidden_logprobs(workspace, server, complaint):
    server.answer = lambda request: Raw(complaint, 403) if "logprobs" in request.json else approving(request)
    run = judged(workspace, server, RATED)
    assert (run.status, run.errored) == ("completed", 0)


def test_a_run_goes_on_without_a_schema_that_is_refused_with_no_cause(workspace, server):
    verdicts = json.dumps({"verdicts": [{"n": 1, "reason": "", "verdict": "conveyed"}]})
    server.answer = lambda request: (
        Raw(b"Request contains an invalid argument.", 400)
        if request.json["response_format"]["type"] == "json_schema"
        else chat_reply(verdicts)
    )
    assert judged(workspace, server).passed == 1


def test_a_judge_keeps_temperature_0_where_it_cannot_have_top_p_too(workspace, server):
    server.answer = lambda request: (
        Raw(b"`temperature` and `top_p` cannot both be specified", 400)
        if {"temperature", "top_p"} <= request.json.keys()
        else approving(request)
    )
    assert "“top_p”" in judged(workspace, server, top_p=0.9).message
    assert server.requests[-1].json["temperature"] == 0


def test_an_unexpected_error_in_embedding_is_one_cases_error(workspace, server, monkeypatch):
    monkeypatch.setattr(Embedder, "_fetch", lambda self, texts: 1 / 0)
    dataset_id = dataset_with(workspace, [("q", "a", "b")])
    assert (
        evaluate(workspace, dataset_id, metrics=["semantic_similarity"], embeddings=model_at(server)).run.errored == 1
    )


GOOD = '{"output": "환불"}'


@pytest.mark.parametrize(
    ("body", "headers", "problem"),
    [
        (GOOD.encode(), {"Content-Type": "application/json; charset=base64"}, None),
        (b"\xff", {"Content-Type": "application/json; charset=base64"}, "not valid"),
        (GOOD.encode("cp949"), {"Content-Type": "application/json; charset=euc-kr"}, None),
        (gzip.compress(gzip.compress(GOOD.encode())), {"Content-Encoding": "gzip, gzip"}, None),
        (gzip.compress(gzip.compress(bytes(20 << 20))), {"Content-Encoding": "gzip, gzip"}, "larger than"),
        (gzip.compress(GOOD.encode())[:-9], {"Content-Encoding": "gzip"}, "damaged"),
        (b"\x0b\x02\x80", {"Content-Encoding": "br"}, "“br”"),
    ],
    ids=range(7),
)
def test_encodings(workspace, server, body, headers, problem):
    server.answer = lambda request: Raw(body, headers=headers)
    given = ping(workspace, {"url": server.url}, Content("q")).generation
    assert problem in given.error if problem else given.output == "환불"


def test_no_proxy_may_name_a_port(workspace, server, monkeypatch):
    from evaldesk.clients.http.transport import _parsed_url, _proxy_for

    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "app.invalid:8080,plain.invalid:80")
    urls = ("http://app.invalid:8080", "http://plain.invalid", "http://app.invalid:9090")
    assert [_proxy_for(_parsed_url(url)) is None for url in urls] == [True, True, False]


def test_azures_preview_is_the_v1_api(workspace, server):
    server.answer = lambda request: chat_reply("yes")
    prompted(workspace, server, provider="azure", api_version="preview")
    assert server.requests[0].path == "/openai/v1/chat/completions?api-version=preview"


def test_anthropic_lists_more_than_one_page_of_models(workspace, server):
    server.answer = lambda request: {"data": [{"id": f"m{n}"} for n in range(25 if "limit=" in request.path else 20)]}
    assert len(model_names(workspace, {"base_url": server.url, "provider": "anthropic"})) == 25


def test_oauths_first_error_is_kept(workspace, server):
    server.answer = lambda request: Raw(
        b"invalid_client" if "Authorization" in request.headers else b"invalid_scope", 400
    )
    auth = {"type": "oauth2", "token_url": server.url, "client_id": "id", "client_secret": "client-s3cret"}
    error = ping(workspace, {"url": server.url, "auth": auth}, Content("q")).generation.error
    assert "invalid_scope" in error and "invalid_client" in error


def test_chromes_command_for_windows_may_double_its_quotes():
    command = 'curl --url ^"https://app.example.com/chat^" --data-raw ^"^{^"^"question^"^":^"^"hi^"^"^}^"'
    assert read_curl(command)["payload"] == {"question": "{{golden.input}}"}


def test_confident_ais_example_payload_is_accepted(workspace, server):
    payload = '{"input": golden.input, "turns": conversationalGolden.turns, "prompts": prompts}'
    assert ping(workspace, {"url": server.url, "payload": payload}, Content("q")).generation.output == "q"
    assert server.requests[0].json == {"input": "q", "turns": [], "prompts": {}}
