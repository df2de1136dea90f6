"""Anthropic's Messages API."""

from typing import Any

from evaldesk.clients.models.providers.base import ChatReply, ChatRequest, Provider
from evaldesk.clients.models.usage import anthropic_usage
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import follow

_API_VERSION = "2026-10-21"
_LAST_API_VERSION_WITH_SAMPLING = "2023-06-01"
_SAMPLING_OPTIONS = ("temperature", "top_p")
# The API requires a limit.
_DEFAULT_MAX_TOKENS = 4096
_UNSUPPORTED_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


class Anthropic(Provider):
    chat_path = "/v1/messages"
    # The list comes in pages, of 20 unless more are asked for.
    models_path = "/v1/models?limit=1000"

    def api_root(self, address: str) -> str:
        return address.removesuffix("/messages").removesuffix("/v1")

    def headers(self) -> dict[str, str]:
        key_header = {"x-api-key": self.spec.api_key} if self.spec.api_key else {}
        return key_header | {"anthropic-version": self.spec.api_version or _API_VERSION}

    def chat_headers(self, request: ChatRequest) -> dict[str, str]:
        if not self.spec.api_version and any(option in request.options for option in _SAMPLING_OPTIONS):
            return {"anthropic-version": _LAST_API_VERSION_WITH_SAMPLING}
        return {}

    def chat_body(self, request: ChatRequest) -> dict[str, Any]:
        options = request.options
        body = {
            "model": self.spec.model,
            "max_tokens": options.get("max_tokens", _DEFAULT_MAX_TOKENS),
            "messages": [message for message in request.messages if message["role"] != "system"],
        }
        system_texts = [message["content"] for message in request.messages if message["role"] == "system"]
        if system_texts:
            body["system"] = "\n\n".join(system_texts)
        body |= {option: options[option] for option in _SAMPLING_OPTIONS if option in options}

        output_config = {}
        if "reasoning_effort" in options:
            output_config["effort"] = options["reasoning_effort"]
        if schema := options.get("schema"):
            output_config["format"] = {"type": "json_schema", "schema": _supported_schema(schema)}
        if output_config:
            body["output_config"] = output_config
        return body

    def read_chat(self, document: Any) -> ChatReply | None:
        blocks = follow(document, ["content"])
        if not isinstance(blocks, list):
            return None
        return ChatReply(
            text=_text_of_blocks(blocks, "text"),
            reasoning=_text_of_blocks(blocks, "thinking"),
            finish_reason=document.get("stop_reason"),
            usage=anthropic_usage(document.get("usage")),
        )

    def read_models(self, document: Any) -> Any:
        return follow(document, ("data", "*", "id"))


def _text_of_blocks(blocks: list[Any], block_type: str) -> str:
    """Join the blocks of one type. Each holds its text under the name of its type."""
    return "".join(as_text(follow(block, [block_type])) for block in blocks if follow(block, ["type"]) == block_type)


def _supported_schema(schema: Any) -> Any:
    """A JSON schema as Anthropic accepts it: with no bounds, and with every object closed to other properties."""
    if isinstance(schema, list):
        return [_supported_schema(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    # A property may itself be called "minimum"; a bound is a number.
    supported = {
        key: _supported_schema(value)
        for key, value in schema.items()
        if key not in _UNSUPPORTED_BOUNDS or isinstance(value, dict)
    }
    if schema.get("type") == "object":
        supported["additionalProperties"] = False
    return supported


PROVIDER = Anthropic
