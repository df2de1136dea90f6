import hmac
import json
import ssl
from urllib.parse import parse_qs

import pytest
import trustme

from evaldesk.domain.cases import Content
from evaldesk.services.evaluation.dry_run import ping
from evaldesk.services.results.observations import observations
from evaldesk.services.results.runs import result_ids
from tests.support.app_server import AppServer, Raw, free_port
from tests.support.building import dataset_with, echo_set, evaluate, files_holding, results_of

SSE, NDJSON = ({"Content-Type": kind} for kind in ("text/event-stream", "application/x-ndjson"))


def read(workspace, server, answer, **settings):
    server.answer = lambda request: answer
    return ping(workspace, {"url": server.url, **settings}, Content("q")).generation


def test_the_default_payload_suits_an_endpoint_made_for_confident_ai(workspace, server):
    evaluate(
        workspace,
        dataset_with(workspace, [{"input": "q", "context": ["c"]}]),
        connection={"url": server.url, "query": {"a": "b c"}},
    )
    (request,) = server.requests
    case_id = request.json["testCaseId"]
    assert request.json == {
        "input": "q",
        "context": ["c"],
        "turns": [],
        "prompts": {},
        "testCaseId": case_id,
        "confident": {"testCaseId": case_id},
    }
    assert request.path == "/?a=b+c"


def test_key_paths_reach_passages_tool_calls_and_usage(workspace, server):
    call = {"type": "function", "function": {"name": "find", "arguments": '{"k": 1}'}}
    reply = {"a.b": "x", "docs": [{"body": "one"}, {"body": "two"}], "calls": [call], "used": {"in": 3, "usd": 0.5}}
    paths = {
        "output": ["a.b"],
        "retrieval_context": "docs.*.body",
        "tools_called": "calls",
        "input_tokens": "used.in",
        "cost": "used.usd",
    }
    given = read(workspace, server, reply, **paths)
    assert (given.output, given.input_tokens, given.cost) == ("x", 3, 0.5)
    assert given.fields == {
        "retrieval_context": ("one", "two"),
        "tools_called": ({"name": "find", "input_parameters": {"k": 1}},),
    }
    assert "“dcos”" in read(workspace, server, reply, **paths | {"retrieval_context": "dcos"}).error


@pytest.mark.parametrize(
    ("body", "headers", "settings", "output"),
    [
        (
            ': hi\r\ndata: {"t": "안"}\r\n\r\ndata: ping\r\n\r\ndata: {"t": "녕"}\r\n\r\ndata: {}\r\n\r\n',
            SSE,
            {},
            "안녕",
        ),
        ("data: 1\n\ndata:  +\ndata: 1\n\n", SSE, {}, "1 +\n1"),
        (
            'event: status\ndata: {"t": "no"}\n\nevent: text\ndata: {"t": "yes"}\n\n',
            SSE,
            {"output_event": "text"},
            "yes",
        ),
        ('data: {"t": "a"}\n\ndata: {"t": "ab"}', {}, {"reply": "sse", "accumulate": False}, "ab"),
        ('{"t": "a\u2028"}\n\n{"t": "b"}\n', NDJSON, {}, "a\u2028b"),
        ('data: {"t": "half"}\n\nevent: error\ndata: boom\n\n', SSE, {}, None),
    ],
)
def test_streams(workspace, server, body, headers, settings, output):
    pieces = (bytes([byte]) for byte in body.encode())
    assert read(workspace, server, Raw(pieces, headers=headers), output="t", **settings).output == output


def test_a_stream_ends_at_done_though_the_server_keeps_it_open(workspace, server):
    def stream():
        yield b'data: {"output": "x"}\n\nevent: docs\ndata: {"d": ["p"]}\n\ndata: [DONE]\n\n'
        server.closing.wait()

    given = read(workspace, server, Raw(stream(), headers=SSE), retrieval_context="d", retrieval_context_event="docs")
    assert (given.output, given.fields) == ("x", {"retrieval_context": ("p",)})


def test_oauth2_fetches_one_token_renews_it_when_refused_and_stores_neither(workspace, server, tmp_path):
    granted = []

    def answer(request):
        if request.path == "/token":
            assert parse_qs(request.data.decode())["client_secret"] == ["client-s3cret"]
            granted.append(f"access-token-{len(granted)}")
            return {"access_token": granted[-1], "expires_in": 3600}
        token = request.headers["Authorization"].removeprefix("Bearer ")
        return (
            Raw(status=401)
            if token == granted[0] and len(server.requests) > 10
            else {"output": f"{request.json['input']} {token}"}
        )

    server.answer = answer
    auth = {"type": "oauth2", "token_url": f"{server.url}/token", "client_id": "id", "client_secret": "client-s3cret"}
    run = evaluate(
        workspace,
        echo_set(workspace, 40),
        connection={"url": server.url, "auth": auth},
        metrics=["contains"],
        concurrency=4,
    ).run
    assert (run.passed, len(granted)) == (40, 2)
    assert files_holding(tmp_path, "access-token") == files_holding(tmp_path, "client-s3cret") == []


def test_a_reply_that_is_read_again_still_hides_the_token_that_it_echoes(workspace, server):
    server.answer = lambda request: (
        {"access_token": "access-token-1"}
        if request.path == "/token"
        else {"output": "fine", "echo": request.headers["Authorization"]}
    )
    auth = {"type": "oauth2", "token_url": f"{server.url}/token", "client_id": "id", "client_secret": "client-s3cret"}
    shown = ping(workspace, {"url": server.url, "auth": auth}, Content("q"))
    for _ in range(2):
        shown = ping(workspace, {"url": server.url, "auth": auth, "output": "echo"}, Content(""), shown)
        assert "[redacted]" in shown.generation.output and "access-token" not in repr(shown)
    assert len(server.requests) == 2


def test_an_hmac_signs_the_exact_body_and_a_ping_shows_it_without_secrets(workspace, server):
    auth = {"type": "hmac", "secret": "signing", "header": "X-Signed", "prefix": "sha256="}
    sent, received = ping(
        workspace, {"url": server.url, "auth": auth, "headers": {"X-Api-Key": "typed-in-key"}}, Content("질문")
    ).transcript
    (request,) = server.requests
    assert request.headers["X-Signed"] == "sha256=" + hmac.new(b"signing", request.data, "sha256").hexdigest()
    assert sent.endswith(request.data.decode()) and "x-api-key: [redacted]" in sent
    assert received.startswith("HTTP 200") and received.endswith(json.dumps({"output": "질문"}))


def test_calls_go_through_the_systems_proxy(workspace, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//me:pw@"))
    monkeypatch.setenv("no_proxy", "")
    assert evaluate(workspace, echo_set(workspace, 1), connection={"url": "http://app.invalid/ask"}).run.passed == 1
    assert (server.requests[0].path, server.requests[0].headers["Proxy-Authorization"]) == (
        "http://app.invalid/ask",
        "Basic bWU6cHc=",
    )


def test_a_private_certificate_works_once_the_system_trusts_it(workspace, tmp_path, monkeypatch):
    authority, context, port = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), free_port()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server = AppServer(port)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    dataset_id, connection = echo_set(workspace, 1), {"url": f"https://127.0.0.1:{port}", "retries": 0}
    with server:
        assert "secure connection failed" in evaluate(workspace, dataset_id, connection=connection).run.message
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        run = evaluate(workspace, dataset_id, connection=connection).run
    assert results_of(workspace, run.id)[0].verdict == "passed"


def test_a_stream_of_plain_text_keeps_its_quotes_and_brackets(workspace, server):
    body = "".join(f"data: {piece}\n\n" for piece in ("He said ", '"yes"', " see", " [1]", "."))
    assert read(workspace, server, Raw(body.encode(), headers=SSE)).output == 'He said "yes" see [1].'


def test_a_stream_that_ends_within_a_frame_is_an_error(workspace, server):
    dataset_id = echo_set(workspace, 1)
    server.answer = lambda request: Raw(b'{"output":"Hel"}\n{"output":"lo wor', headers=NDJSON)
    report = evaluate(workspace, dataset_id, connection={"url": server.url, "output": "output"})
    assert report.errors == [("The stream ended in the middle of a frame.", 1)]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("X-Api-Key-V2", "SEKRETvalue33"),
        ("X-Token-Id", "SEKRETvalue33"),
        ("X-Caller", "Bearer SEKRETvalue33"),
        ("X-Caller", "${MY_PAT}"),
        ("Cookie", "sid=SEKRETvalue33; a=b"),
    ],
)
def test_keys_under_unusual_names_are_secrets_too(workspace, server, tmp_path, monkeypatch, name, value):
    monkeypatch.setenv("MY_PAT", "SEKRETvalue33")
    server.answer = lambda request: {"output": "You sent SEKRETvalue33."}
    report = evaluate(workspace, echo_set(workspace, 1), connection={"url": server.url, "headers": {name: value}})
    assert results_of(workspace, report.run.id)[0].generation.output == "You sent [redacted]."
    assert not files_holding(tmp_path, "SEKRETvalue33")


def test_errors_that_differ_only_in_the_reply_count_as_one_and_show_hangul(workspace, server):
    server.answer = lambda request: {"답": "환불 " + request.json["input"]}
    report = evaluate(workspace, echo_set(workspace, 5), connection={"url": server.url, "output": "answer"})
    ((message, count),) = report.errors
    assert (message, count) == ('The reply has nothing at the key path “answer”. It was: {"답": "환불', 5)
    assert len(result_ids(workspace, report.run.id, observations(report)[0].cases)) == 5
