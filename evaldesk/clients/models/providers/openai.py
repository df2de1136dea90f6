"""OpenAI, and the servers that copy its format."""

from operator import itemgetter
from typing import Any
from urllib.parse import urlsplit

from evaldesk.clients.models.providers.base import TOP_LOGPROBS, ChatReply, ChatRequest, Provider
from evaldesk.clients.models.usage import openai_usage
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import ModelSpec

# The token limit has two names.
_OLDER_LIMIT_KEY = "max_tokens"
_NEWER_LIMIT_KEY = "max_completion_tokens"
# Local servers ignore the newer name without a word, and these refuse the older one for some models.
_NEWER_LIMIT_HOSTS = ("api.openai.com", "generativelanguage.googleapis.com", "clovastudio.stream.ntruss.com")
_OPTIONS_SENT_AS_THEY_ARE = ("temperature", "top_p", "reasoning_effort")


class OpenAI(Provider):
    """OpenAI's format. It remembers which name for the token limit the server takes."""

    chat_path = "/chat/completions"
    models_path = "/models"
    embeddings_path = "/embeddings"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._limit_key = _NEWER_LIMIT_KEY if self.prefers_newer_limit_key() else _OLDER_LIMIT_KEY
        self._has_switched_limit_key = False

    def prefers_newer_limit_key(self) -> bool:
        return urlsplit(self.spec.base_url).hostname in _NEWER_LIMIT_HOSTS

    def api_root(self, address: str) -> str:
        return address.removesuffix("/chat/completions").removesuffix("/embeddings")

    def chat_body(self, request: ChatRequest) -> dict[str, Any]:
        options = request.options
        body: dict[str, Any] = {"model": self.spec.model, "messages": request.messages}
        body |= {option: options[option] for option in _OPTIONS_SENT_AS_THEY_ARE if option in options}
        if "max_tokens" in options:
            body[self._limit_key] = options["max_tokens"]
        if schema := options.get("schema"):
            json_schema = {"name": "reply", "schema": schema, "strict": _is_strict(schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        elif options.get("json_mode"):
            body["response_format"] = {"type": "json_object"}
        if options.get("logprobs"):
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        return body

    def adapt_to_error(self, error_body: str) -> bool:
        """Switch to the token limit's other name, but only once."""
        if self._has_switched_limit_key or self._limit_key not in error_body:
            return False
        # An error that names only the older key is about its value.
        if _NEWER_LIMIT_KEY not in error_body:
            return False
        self._limit_key = _NEWER_LIMIT_KEY if self._limit_key == _OLDER_LIMIT_KEY else _OLDER_LIMIT_KEY
        self._has_switched_limit_key = True
        return True

    def read_chat(self, document: Any) -> ChatReply | None:
        choice = follow(document, ("choices", 0))
        message = follow(choice, ["message"])
        if not isinstance(message, dict):
            return None
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(as_text(follow(part, ["text"])) for part in content)
        refusal = message.get("refusal")
        return ChatReply(
            text=as_text(content or refusal),
            reasoning=as_text(message.get("reasoning_content") or message.get("reasoning")),
            finish_reason=choice.get("finish_reason"),
            usage=openai_usage(document.get("usage")),
            logprobs=follow(choice, ("logprobs", "content")),
            is_refusal=bool(refusal),
        )

    def read_embeddings(self, document: Any) -> Any:
        vectors = follow(document, ("data", "*", "embedding"))
        positions = follow(document, ("data", "*", "index"))
        # The vectors may come in any order, each with the position of its text.
        if vectors and positions and all(type(position) is int for position in positions):
            numbered = sorted(zip(positions, vectors, strict=True), key=itemgetter(0))
            return [vector for _position, vector in numbered]
        return vectors

    def read_models(self, document: Any) -> Any:
        return follow(document, ("data", "*", "id"))


def _is_strict(schema: Any) -> bool:
    """Whether a JSON schema suits strict mode, which refuses an optional or an undeclared property."""
    if isinstance(schema, list):
        return all(map(_is_strict, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object":
        if schema.get("additionalProperties") is not False:
            return False
        required = schema.get("required", [])
        if any(name not in required for name in schema.get("properties", {})):
            return False
    return all(map(_is_strict, schema.values()))


PROVIDER = OpenAI
