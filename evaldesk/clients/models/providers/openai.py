"""OpenAI, the servers that copy its format, and Azure OpenAI."""

from typing import Any
from urllib.parse import quote, urlsplit

from evaldesk.clients.models.providers.base import Answer, Provider, Request
from evaldesk.clients.models.usage import openai_usage
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import follow
from evaldesk.domain.spec.model_spec import ModelSpec

# Local servers ignore the newer name without a word, and these refuse the older one for some models.
_NEWER_LIMIT_HOSTS = ("api.openai.com", "generativelanguage.googleapis.com", "clovastudio.stream.ntruss.com")


class OpenAI(Provider):
    chat_path, models_path, embeddings_path = "/chat/completions", "/models", "/embeddings"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        is_newer = spec.provider == "azure" or urlsplit(spec.base_url).hostname in _NEWER_LIMIT_HOSTS
        self._limit_key = "max_completion_tokens" if is_newer else "max_tokens"
        self._refused_limit_key = ""

    def root(self, address: str) -> str:
        return address.removesuffix("/chat/completions").removesuffix("/embeddings")

    def chat_body(self, request: Request) -> dict[str, Any]:
        options = request.options
        body = {"model": self.spec.model, "messages": request.messages}
        body |= {key: options[key] for key in ("temperature", "top_p", "reasoning_effort") if key in options}
        extras: dict[str, Any] = {}
        if "max_tokens" in options:
            extras[self._limit_key] = options["max_tokens"]
        if schema := options.get("schema"):
            wanted = {"name": "reply", "schema": schema, "strict": _is_strict(schema)}
            extras["response_format"] = {"type": "json_schema", "json_schema": wanted}
        elif options.get("json_mode"):
            extras["response_format"] = {"type": "json_object"}
        if options.get("logprobs"):
            extras |= {"logprobs": True, "top_logprobs": 20}
        return body | extras

    def adapt(self, complaint: str) -> bool:
        if self._refused_limit_key or self._limit_key not in complaint:
            return False
        if self._limit_key == "max_tokens" and "max_completion_tokens" not in complaint:
            return False  # About the value, not the name.
        self._refused_limit_key = self._limit_key
        self._limit_key = "max_completion_tokens" if self._limit_key == "max_tokens" else "max_tokens"
        return True

    def read_chat(self, reply: Any) -> Answer | None:
        choice = follow(reply, ("choices", 0))
        if not isinstance(message := follow(choice, ["message"]), dict):
            return None
        content, refusal = message.get("content"), message.get("refusal")
        if isinstance(content, list):
            content = "".join(as_text(follow(part, ["text"])) for part in content)
        return Answer(
            as_text(content or refusal),
            as_text(message.get("reasoning_content") or message.get("reasoning")),
            choice.get("finish_reason"),
            openai_usage(reply.get("usage")),
            follow(choice, ("logprobs", "content")),
            bool(refusal),
        )

    def read_embeddings(self, reply: Any) -> Any:
        vectors, positions = (follow(reply, ("data", "*", key)) for key in ("embedding", "index"))
        if vectors and positions and all(type(position) is int for position in positions):
            return [vector for _, vector in sorted(zip(positions, vectors, strict=True), key=lambda pair: pair[0])]
        return vectors

    def read_models(self, reply: Any) -> Any:
        return follow(reply, ("data", "*", "id"))


class Azure(OpenAI):
    """`model` is the deployment's name. Without a dated API version, calls go to the v1 API."""

    def url(self, path: str) -> str:
        address, _, query = self.spec.base_url.partition("?")
        resource = address.rstrip("/").removesuffix("/openai").partition("/openai/")[0]
        version = self.spec.api_version or query.partition("api-version=")[2].partition("&")[0]
        if version in ("", "v1", "preview"):
            return f"{resource}/openai/v1{path}" + ("?api-version=preview" if version == "preview" else "")
        deployment = "" if path == self.models_path else f"/deployments/{quote(self.spec.model, safe='')}"
        return f"{resource}/openai{deployment}{path}?api-version={quote(version)}"

    def headers(self) -> dict[str, str]:
        return {"api-key": self.spec.api_key} if self.spec.api_key else {}


def _is_strict(schema: Any) -> bool:
    """Strict mode refuses a schema with an optional or an undeclared property."""
    if isinstance(schema, list):
        return all(map(_is_strict, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object":
        properties, required = schema.get("properties", {}), schema.get("required", [])
        if schema.get("additionalProperties") is not False or any(name not in required for name in properties):
            return False
    return all(map(_is_strict, schema.values()))
