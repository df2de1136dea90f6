"""Anthropic's Messages API."""

from typing import Any

from evaldesk.clients.models.providers.base import Answer, Provider, Request
from evaldesk.clients.models.usage import anthropic_usage
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import follow

_VERSION = "2026-10-21"
# The last one that takes sampling settings.
_SAMPLING_VERSION = "2023-06-01"
_SAMPLING = ("temperature", "top_p")
_DEFAULT_MAX_TOKENS = 4096
_UNSUPPORTED_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


class Anthropic(Provider):
    # The list comes in pages, of 20 unless more are asked for.
    chat_path, models_path = "/v1/messages", "/v1/models?limit=1000"

    def root(self, address: str) -> str:
        return address.removesuffix("/messages").removesuffix("/v1")

    def headers(self) -> dict[str, str]:
        key = {"x-api-key": self.spec.api_key} if self.spec.api_key else {}
        return key | {"anthropic-version": self.spec.api_version or _VERSION}

    def chat_headers(self, request: Request) -> dict[str, str]:
        samples = not self.spec.api_version and any(key in request.options for key in _SAMPLING)
        return {"anthropic-version": _SAMPLING_VERSION} if samples else {}

    def chat_body(self, request: Request) -> dict[str, Any]:
        options = request.options
        body = {
            "model": self.spec.model,
            "max_tokens": options.get("max_tokens", _DEFAULT_MAX_TOKENS),
            "messages": [message for message in request.messages if message["role"] != "system"],
        }
        if system := [message["content"] for message in request.messages if message["role"] == "system"]:
            body["system"] = "\n\n".join(system)
        config = {"effort": options["reasoning_effort"]} if "reasoning_effort" in options else {}
        if schema := options.get("schema"):
            config["format"] = {"type": "json_schema", "schema": _accepted(schema)}
        return (
            body
            | {key: options[key] for key in _SAMPLING if key in options}
            | ({"output_config": config} if config else {})
        )

    def read_chat(self, reply: Any) -> Answer | None:
        if not isinstance(blocks := follow(reply, ["content"]), list):
            return None
        text, thinking = (
            "".join(as_text(follow(block, [kind])) for block in blocks if follow(block, ["type"]) == kind)
            for kind in ("text", "thinking")
        )
        return Answer(text, thinking, reply.get("stop_reason"), anthropic_usage(reply.get("usage")))

    def read_models(self, reply: Any) -> Any:
        return follow(reply, ("data", "*", "id"))


def _accepted(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_accepted, schema))
    if not isinstance(schema, dict):
        return schema
    # A property may itself be called "minimum"; a bound is a number.
    kept = {
        key: _accepted(value)
        for key, value in schema.items()
        if key not in _UNSUPPORTED_BOUNDS or isinstance(value, dict)
    }
    return kept | {"additionalProperties": False} if schema.get("type") == "object" else kept
