"""The base class of providers, and the request and reply that each translates to and from its own format."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.spec.model_spec import ModelSpec, Usage

if TYPE_CHECKING:
    from evaldesk.clients.http.endpoint import Endpoint

type Messages = Sequence[Mapping[str, str]]
"""A conversation. Each message has a `role` and a `content`."""

# How many alternatives to ask for at each token. OpenAI allows no more.
TOP_LOGPROBS = 20


class ChatRequest(NamedTuple):
    """A chat request, in no provider's format."""

    messages: Messages
    options: Mapping[str, Any]
    """Any of `temperature`, `top_p`, `max_tokens`, `reasoning_effort`, `schema`, `json_mode` and `logprobs`."""


class ChatReply(NamedTuple):
    """What a provider read in a reply, in no provider's format."""

    text: str
    reasoning: str
    finish_reason: Any
    usage: Usage
    logprobs: Any = None
    """In OpenAI's shape: each token with its `top_logprobs`."""
    is_refusal: bool = False


class Provider(ABC):
    """Builds one provider's requests and reads its replies. Retries, pacing and secrets are handled elsewhere.

    Each `document` is a reply's parsed JSON, and may have any shape.
    """

    chat_path: str
    models_path: str
    embeddings_path: str | None = None
    """None if the provider has no embeddings."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec

    def endpoint(self, path: str, session: CallSession) -> Endpoint:
        return session.endpoint(self.url(path), self.headers() | self.spec.headers, self.spec)

    def url(self, path: str) -> str:
        """The URL for one of the provider's paths, keeping any query that the base URL has."""
        address, _, query = self.spec.base_url.partition("?")
        url = self.api_root(address.rstrip("/")) + path
        if not query:
            return url
        separator = "&" if "?" in path else "?"
        return url + separator + query

    @abstractmethod
    def api_root(self, address: str) -> str:
        """The URL to which the paths are added. People paste the base URL, or the whole URL of the chat call."""

    def headers(self) -> dict[str, str]:
        """The headers for every request."""
        return {"Authorization": f"Bearer {self.spec.api_key}"} if self.spec.api_key else {}

    def chat_headers(self, request: ChatRequest) -> dict[str, str]:
        """Further headers for this request alone."""
        return {}

    @abstractmethod
    def chat_body(self, request: ChatRequest) -> dict[str, Any]:
        """The JSON to post for a chat request."""

    @abstractmethod
    def read_chat(self, document: Any) -> ChatReply | None:
        """Read a chat completion. Returns None if the document is not one."""

    def adapt_to_error(self, error_body: str) -> bool:
        """Change how the token limit is spelled, if that is what a server refused. Returns whether it changed."""
        return False

    def grow_context(self, request: ChatRequest, tokens_used: int) -> bool:
        """Ask for a larger context from now on, since this request did not fit. Returns whether to try again."""
        return False

    def embeddings_body(self, texts: Sequence[str]) -> dict[str, Any]:
        return {"model": self.spec.model, "input": texts}

    def read_embeddings(self, document: Any) -> Any:
        """The vectors in the order of their texts, unchecked. Needed only with an `embeddings_path`."""
        raise NotImplementedError

    @abstractmethod
    def read_models(self, document: Any) -> Any:
        """The names in the server's list of models, unchecked."""
