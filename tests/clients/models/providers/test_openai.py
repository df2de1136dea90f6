import pytest

from evaldesk.clients.models.providers.base import ChatRequest
from tests.clients.helpers import (
    provider_with,
)


@pytest.mark.parametrize(
    ("base_url", "key"), [("https://api.openai.com/v1", "max_completion_tokens"), ("http://127.0.0.1:1", "max_tokens")]
)
def test_the_token_limit_has_the_name_that_the_host_takes(base_url, key):
    assert provider_with(base_url=base_url).chat_body(ChatRequest([], {"max_tokens": 9}))[key] == 9


def test_the_token_limit_is_renamed_only_once():
    provider = provider_with()
    error_body = "Use max_completion_tokens instead of max_tokens."
    assert [provider.adapt_to_error(error_body) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("keywords", "is_strict"),
    [
        ({"required": ["a"], "additionalProperties": False}, True),
        ({"required": ["a"]}, False),
        ({"additionalProperties": False}, False),
    ],
)
def test_strict_mode_is_asked_for_only_with_a_schema_that_it_accepts(keywords, is_strict):
    schema = {"type": "object", "properties": {"a": {"type": "string"}}, **keywords}
    body = provider_with().chat_body(ChatRequest([], {"schema": schema}))
    assert body["response_format"]["json_schema"]["strict"] == is_strict


def test_embeddings_are_put_in_the_order_of_their_texts():
    document = {"data": [{"index": 1, "embedding": [2]}, {"index": 0, "embedding": [1]}]}
    assert provider_with().read_embeddings(document) == [[1], [2]]
