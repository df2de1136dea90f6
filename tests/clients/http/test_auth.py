import hmac
import json
from urllib.parse import parse_qs

from evaldesk.domain.cases import Content
from evaldesk.services.evaluation.probes import ping
from tests.support.app_server import Raw
from tests.support.building import (
    echo_set,
    evaluate,
    files_holding,
)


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


def test_oauths_first_error_is_kept(workspace, server):
    server.answer = lambda request: Raw(
        b"invalid_client" if "Authorization" in request.headers else b"invalid_scope", 400
    )
    auth = {"type": "oauth2", "token_url": server.url, "client_id": "id", "client_secret": "client-s3cret"}
    error = ping(workspace, {"url": server.url, "auth": auth}, Content("q")).generation.error
    assert "invalid_scope" in error
    assert "invalid_client" in error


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
        assert "[redacted]" in shown.generation.output
        assert "access-token" not in repr(shown)
    assert len(server.requests) == 2


HMAC_AUTH = {"type": "hmac", "secret": "signing", "header": "X-Signed", "prefix": "sha256="}


def test_an_hmac_signs_the_exact_body(workspace, server):
    ping(workspace, {"url": server.url, "auth": HMAC_AUTH}, Content("질문"))
    (request,) = server.requests
    assert request.headers["X-Signed"] == "sha256=" + hmac.new(b"signing", request.data, "sha256").hexdigest()


def test_a_ping_shows_a_signed_exchange_without_its_secrets(workspace, server):
    connection = {"url": server.url, "auth": HMAC_AUTH, "headers": {"X-Api-Key": "typed-in-key"}}
    sent, received = ping(workspace, connection, Content("질문")).transcript
    (request,) = server.requests
    assert sent.endswith(request.data.decode())
    assert "x-api-key: [redacted]" in sent
    assert received.startswith("HTTP 200")
    assert received.endswith(json.dumps({"output": "질문"}))
