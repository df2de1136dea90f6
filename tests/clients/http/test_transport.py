import ssl

import pytest
import trustme

from evaldesk.clients.http.transport import Transport
from evaldesk.domain.errors import InvalidInput
from evaldesk.secrets.references import Secrets
from evaldesk.secrets.vault import Vault
from tests.clients.helpers import (
    SSE,
    read_reply,
)
from tests.support.app_server import AppServer, Raw, free_port
from tests.support.building import (
    echo_set,
    evaluate,
    results_of,
)


def test_a_stream_ends_at_done_though_the_server_keeps_it_open(workspace, server):
    def stream():
        yield b'data: {"output": "x"}\n\nevent: docs\ndata: {"d": ["p"]}\n\ndata: [DONE]\n\n'
        server.closing.wait()

    generation = read_reply(
        workspace, server, Raw(stream(), headers=SSE), retrieval_context="d", retrieval_context_event="docs"
    )
    assert (generation.output, generation.fields) == ("x", {"retrieval_context": ("p",)})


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


@pytest.mark.parametrize(
    ("headers", "problem"),
    [
        ({"X Caller": "a"}, "not a valid header name"),
        ({"이름": "a"}, "not a valid header name"),
        ({"--": "a"}, "not a valid header name"),
        ({"X-Caller": "a\nb"}, "line break"),
    ],
)
def test_a_header_that_cannot_be_sent_is_refused(headers, problem):
    with pytest.raises(InvalidInput, match=problem):
        Transport("http://app.invalid", headers, 1, Secrets(Vault()), None)


@pytest.mark.parametrize("url", ["ftp://app.invalid", "http://", "http://app.invalid:65536"])
def test_a_url_that_cannot_be_called_is_refused(url):
    with pytest.raises(InvalidInput, match="must start with http"):
        Transport(url, {}, 1, Secrets(Vault()), None)
