"""What a provider must translate."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.spec.model_spec import ModelSpec, Usage

if TYPE_CHECKING:
    from evaldesk.clients.http.endpoint import Endpoint


class Request(NamedTuple):
    messages: Sequence[Mapping[str, str]]
    options: Mapping[str, Any]
    """Of `temperature`, `top_p`, `max_tokens`, `reasoning_effort`, `schema`, `json_mode` and `logprobs`."""


class Answer(NamedTuple):
    text: str
    reasoning: str
    finish_reason: Any
    usage: Usage
    logprobs: Any = None
    """In OpenAI's shape: each token with its `top_logprobs`."""
    is_refusal: bool = False


class Provider:
    chat_path: str
    models_path: str
    embeddings_path: str | None = None

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec

    def endpoint(self, path: str, calls: CallSession) -> Endpoint:
        return calls.endpoint(self.url(path), self.headers() | self.spec.headers, self.spec)

    def url(self, path: str) -> str:
        address, _, query = self.spec.base_url.partition("?")
        url = self.root(address.rstrip("/")) + path
        return url + ("&" if "?" in path else "?") + query if query else url

    def root(self, address: str) -> str:
        """People paste the base URL, or the whole URL of the chat call."""
        raise NotImplementedError

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.spec.api_key}"} if self.spec.api_key else {}

    def chat_headers(self, request: Request) -> dict[str, str]:
        return {}

    def chat_body(self, request: Request) -> dict[str, Any]:
        raise NotImplementedError

    def read_chat(self, reply: Any) -> Answer | None:
        """None if the reply is no chat completion."""
        raise NotImplementedError

    def adapt(self, complaint: str) -> bool:
        """Change how requests are spelled, if that answers a server's 400."""
        return False

    def make_room(self, request: Request, tokens_used: int) -> bool:
        """After the request did not fit the model's context. True if the next one asks for a larger one."""
        return False

    def embeddings_body(self, texts: Sequence[str]) -> dict[str, Any]:
        return {"model": self.spec.model, "input": texts}

    def read_embeddings(self, reply: Any) -> Any:
        raise NotImplementedError

    def read_models(self, reply: Any) -> Any:
        raise NotImplementedError
