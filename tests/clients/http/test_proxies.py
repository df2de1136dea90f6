import httpx
import pytest

from evaldesk.clients.http.proxies import proxy_for
from evaldesk.domain.errors import InvalidInput
from tests.support.building import (
    echo_set,
    evaluate,
)


def test_calls_go_through_the_systems_proxy(workspace, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//me:pw@"))
    monkeypatch.setenv("no_proxy", "")
    assert evaluate(workspace, echo_set(workspace, 1), connection={"url": "http://app.invalid/ask"}).run.passed == 1
    assert (server.requests[0].path, server.requests[0].headers["Proxy-Authorization"]) == (
        "http://app.invalid/ask",
        "Basic bWU6cHc=",
    )


@pytest.mark.parametrize(
    ("url", "is_direct"),
    [("http://app.invalid:8080", True), ("http://plain.invalid", True), ("http://app.invalid:9090", False)],
)
def test_no_proxy_may_name_a_port(monkeypatch, url, is_direct):
    monkeypatch.setenv("http_proxy", "http://proxy.invalid")
    monkeypatch.setenv("no_proxy", "app.invalid:8080,plain.invalid:80")
    assert (proxy_for(httpx.URL(url)) is None) == is_direct


def test_a_socks_proxy_is_refused(monkeypatch):
    monkeypatch.setenv("http_proxy", "socks5://proxy.invalid")
    monkeypatch.setenv("no_proxy", "other.invalid")
    with pytest.raises(InvalidInput, match="system's proxy"):
        proxy_for(httpx.URL("http://app.invalid"))
