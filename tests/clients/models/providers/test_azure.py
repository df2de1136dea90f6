import pytest

from tests.clients.helpers import (
    provider_with,
    run_prompt,
)
from tests.support.app_server import chat_reply


@pytest.mark.parametrize(
    ("api_version", "path"),
    [
        (None, "/openai/v1/chat/completions"),
        ("preview", "/openai/v1/chat/completions?api-version=preview"),
        ("2024-10-21", "/openai/deployments/m/chat/completions?api-version=2024-10-21"),
    ],
)
def test_a_request_goes_to_the_api_that_its_version_names(workspace, server, api_version, path):
    server.answer = lambda request: chat_reply("yes")
    run_prompt(workspace, server, provider="azure", max_tokens=9, api_version=api_version)
    (request,) = server.requests
    assert request.path == path
    assert request.headers["api-key"] == "key-12345"
    assert request.json["max_completion_tokens"] == 9


def test_the_whole_url_of_a_chat_call_may_be_pasted():
    pasted = "https://resource.invalid/openai/deployments/m/chat/completions?api-version=2024-10-21"
    provider = provider_with(provider="azure", base_url=pasted)
    assert provider.url(provider.chat_path) == pasted
